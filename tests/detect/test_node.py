import json

import pytest

JEST = 'node_modules/.bin/jest --json --outputFile="$CL_REPORT"'
MOCHA = 'node_modules/.bin/mocha --reporter xunit --reporter-option output="$CL_REPORT"'


def project(**scripts):
    return {"package.json": json.dumps({"scripts": scripts}), "test/names.js": "", "test/setup.js": ""}


@pytest.mark.parametrize(
    ("scripts", "run", "run_tests"),
    [
        ({"test": "cross-env TZ=UTC jest --coverage"}, f"TZ=UTC {JEST}", f"TZ=UTC {JEST} --runTestsByPath {{files}}"),
        (
            {
                "test": "npm run lint && nyc npm run spec",
                "lint": "eslint",
                "spec": "mocha -R dot -r test/setup.js test",
            },
            f"{MOCHA} -r test/setup.js test",
            f"{MOCHA} -r test/setup.js {{files}}",
        ),
        (
            {"pretest": "npm run build", "build": "rollup -c", "test": "tape 'test/*.js' | tap-spec"},
            "npm run build && node_modules/.bin/tape 'test/*.js'",
            "npm run build && node_modules/.bin/tape {files}",
        ),
        (
            {
                "test": "run-s build test:*",
                "build": "rollup -c && npm run build:types",
                "build:types": "tsc",
                "test:a": "jest",
            },
            f"npm run build && {JEST}",
            f"npm run build && {JEST} --runTestsByPath {{files}}",
        ),
        ({"test": "node test/names.js"}, "npm test", None),
        ({"test": "npm test"}, "npm test", None),
    ],
)
def test_finds_the_runner_behind_the_scripts(init, scripts, run, run_tests):
    guess, config = init(project(**scripts))
    assert (config["checks"]["unit"]["run"], config["checks"]["unit"].get("run_tests")) == (run, run_tests)
    assert bool(guess.unknown) == (run_tests is None)


@pytest.mark.parametrize(
    ("lock", "install"),
    [
        ("README.md", "npm install --no-package-lock"),
        ("package-lock.json", "npm ci"),
        ("pnpm-lock.yaml", "pnpm install --frozen"),
    ],
)
def test_setup_writes_no_lock_file(init, lock, install):
    _, config = init(project(test="vitest") | {lock: ""})
    assert config["setup"]["run"].startswith(install)


def test_a_token_that_the_installer_needs_is_passed(init):
    _, config = init(project(test="vitest") | {".npmrc": "//registry.example/:_authToken=${NPM_TOKEN}\n"})
    assert config["setup"]["pass_env"] == config["checks"]["unit"]["pass_env"] == ["NPM_TOKEN"]
