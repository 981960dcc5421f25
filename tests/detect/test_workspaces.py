import json
import os
import shutil
import subprocess

import pytest

from support import TOOLS

VITEST = {"test": "vitest run"}
BUILT = {"main": "./dist/index.js", "scripts": VITEST | {"build": "tsc"}}

pytestmark = pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")


def workspace(top=None, **members):
    files = {"package.json": json.dumps({"workspaces": ["p/*"], **(top or {})})}
    for name, fields in members.items():
        files |= {f"p/{name}/package.json": json.dumps({"name": name, **fields}), f"p/{name}/a.test.ts": ""}
    return files


def test_each_package_that_tests_or_builds_gets_a_check(init):
    files = workspace(
        {"scripts": {"test": "npm test --workspaces"}},
        cart={"scripts": VITEST},
        web={"scripts": {"build": "vite build"}},
        types={},
    )
    files |= {"p/it's/package.json": json.dumps({"scripts": {"test": "node a.js"}})}
    _, config = init({f"my app/{path}": text for path, text in files.items()})
    checks = config["checks"]
    assert {name: (check["package"], check.get("report")) for name, check in checks.items()} == {
        "unit-cart": ("my app/p/cart", "junit"),
        "unit-it-s": ("my app/p/it's", None),
        "build-web": ("my app/p/web", None),
    }
    assert checks["unit-cart"]["run_tests"].startswith("cd './my app' && cd ./p/cart && npx --no -- vitest run")
    subprocess.run(["sh", "-n", "-c", checks["unit-it-s"]["run"]], check=True)


@pytest.mark.parametrize(("runner", "ending"), [("vitest", " ./p/cart/"), ("jest", " /p/cart/")])
def test_one_runner_for_all_is_split_unless_it_has_tests_of_its_own(init, runner, ending):
    files = workspace({"scripts": {"test": runner}}, cart={}, names={})
    assert init(files)[1]["checks"]["unit-cart"]["run"].endswith(ending)
    assert list(init(files | {"test/all.test.ts": ""})[1]["checks"]) == ["unit"]


def test_builds_move_from_the_install_to_the_checks(init):
    lock = {"packages": {"node_modules/a/node_modules/@x/native": {"hasInstallScript": True}}}
    files = workspace({"scripts": {"prepare": "husky && npm run build --workspaces"}}, cart=BUILT, names=BUILT)
    _, config = init(files | {"package-lock.json": json.dumps(lock), "p/names/a.test.ts": "import '../dist/index.js'"})
    assert config["setup"]["run"].endswith(" --ignore-scripts\nnpm rebuild @x/native\n")
    assert config["checks"]["unit-cart"]["build"] == "npm run --if-present build"
    assert ["npm run build" in check["run"] for check in config["checks"].values()] == [False, True]


def test_any_other_install_script_stays_and_is_named(init):
    guess, config = init(workspace({"scripts": {"postinstall": "node generate.js"}}, cart=BUILT))
    assert "--ignore-scripts" not in config["setup"]["run"]
    assert "`node generate.js` in package.json" in guess.unknown[0]


def test_without_an_answer_there_is_one_check(init):
    guess, config = init(workspace(cart=BUILT) | {"p/broken/package.json": "{["})
    assert list(config["checks"]) == ["unit"]
    assert "no check for each package" in guess.unknown[0]


def test_a_uv_workspace(init, monkeypatch):
    monkeypatch.setenv("PATH", f"{TOOLS}/uv/bin:{os.environ['PATH']}")
    if not shutil.which("uv"):
        pytest.skip("uv is not installed")
    files = {"pyproject.toml": '[tool.uv.workspace]\nmembers = ["p/*"]', "uv.lock": "", "tests/test_all.py": ""}
    for name, rest in (("cart", ""), ("names", "[tool.pytest.ini_options]")):
        files |= {f"p/{name}/pyproject.toml": f'[project]\nname = "{name}"\nversion = "1"\n{rest}'}
        files |= {f"p/{name}/tests/test_a.py": ""}
    checks = init(files)[1]["checks"]
    assert checks["unit"]["run"].endswith(" --ignore=p/cart --ignore=p/names")
    assert checks["unit-cart"]["run"].endswith(" ./p/cart")
    assert checks["unit-names"]["run"].startswith("cd ./p/names && ")


def test_a_frontend_that_only_builds(init):
    build = json.dumps({"scripts": {"build": "vite build"}})
    _, config = init({"api/go.mod": "", "api/a_test.go": "", "frontend/package.json": build, "package.json": build})
    assert [check["run"] for check in config["checks"].values()][1:] == ["cd ./frontend && npm run build"]


def test_a_file_of_pnpms_settings_makes_no_workspace(init):
    files = {"package.json": json.dumps({"scripts": {"build": "vite build"}}), "pnpm-lock.yaml": ""}
    _, config = init(files | {"pnpm-workspace.yaml": "onlyBuiltDependencies: [esbuild]"})
    assert [check["run"] for check in config["checks"].values()] == ["pnpm run build"]


def test_yarn_berry_starts_each_runner_where_it_finds_its_packages(init):
    files = workspace(cart={"scripts": {"test": "run -T vitest"}}, names={"scripts": {"test": "node --test"}})
    _, config = init(files | {"yarn.lock": "# Made by Yarn\n\n__metadata:\n  version: 8\n"})
    assert config["setup"]["run"] == "yarn install --immutable"
    assert "&& yarn run --top-level vitest run " in config["checks"]["unit-cart"]["run"]
    assert "&& yarn node --test " in config["checks"]["unit-names"]["run"]


def test_a_go_module_inside_another_has_its_own_check(init):
    files = {"go.mod": "", "main.go": "", "sdk/go.mod": "", "sdk/a_test.go": "//go:build !windows\n"}
    _, config = init(files | {"e2e/go.mod": "", "e2e/a_test.go": "//go:build e2e\n"})
    runs = {name: check["run"] for name, check in config["checks"].items()}
    assert runs == {"build": "go test ./...", "unit-sdk": "cd ./sdk && go test -json ./..."}
