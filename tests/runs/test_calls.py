"""What a command is seen to start and to read."""

import json

import pytest

from changeloop.contract import needs
from changeloop.contract.calls import calls_of
from changeloop.contract.config import config_in
from changeloop.contract.tree_files import TreeFiles
from changeloop.proof import known_failures
from changeloop.store.project import Project

SCRIPTS = {"test": "jest", "both": "jest && eslint .", "unit": "jest", "postunit": "eslint .", "build": "tsc"}
FILES = {
    "package.json": json.dumps({"scripts": SCRIPTS | {"again": "npm run again"}}),
    "web/package.json": json.dumps({"scripts": {"check": "mylint"}}),
    "Makefile": ".PHONY: test\ntest: build\n\t@$(PYTHON) -m pytest \\\n\t  -q\n\nbuild:\n\tcc a.c\n"
    "style:\n\truff check\nall: test style\nboth:\n\tpytest\n\truff check\n",
    "sub/Makefile": "include rules.mk\n",
    "sub/rules.mk": "all:\n\tmylint\n",
    "ci.mk": "all:\n\t$(MAKE) -C sub\n",
    "ci/lint.sh": "mylint\n",
    "ci/lint.py": "",
    "ci/one.sh": "#!/usr/bin/env bash\nset -e\nruff check src tests\npytest\n",
    "ci/two.sh": "set -e\npytest\nruff check\n",
}


@pytest.fixture
def calls(empty):
    empty.start(files=FILES)
    files = TreeFiles(Project(empty.root), empty.git("rev-parse", "HEAD^{tree}"))
    return lambda run: calls_of(files, [run])


def test_a_program_is_found_behind_options_and_their_values(calls):
    for run in [
        *("bash -euo pipefail -c 'mylint src'", "bash -o pipefail ci/lint.sh", "sh -c 'A=1 mylint'"),
        *("timeout -s KILL 60 mylint", "env -u A B=1 nice -n 5 mylint", "xargs -I % mylint %"),
        *("make -C sub", "make -Csub", "make --directory=sub all", "make -f ci.mk", "npm --prefix web run check"),
        *("uv run --no-project mylint src", "uv --quiet run --with six mylint", "poetry run ci/lint.sh"),
    ]:
        assert "mylint" in calls(run).programs, run


def test_a_script_is_found_behind_options_and_their_values(calls):
    for run in ("python3 -W error ci/lint.py", "uv run ci/lint.py", "uv run -m ci.lint", "cd ci; uv run lint.py"):
        assert calls(run).scripts == ["ci/lint.py"], run
    assert calls("make -f ci.mk").scripts == ["ci.mk", "sub/Makefile", "sub/rules.mk"]


def objection(calls, run, output=""):
    code = 2 if run.startswith("make") else 1
    return known_failures.objection(run, calls(run).text, "tap", code, 1, output)


def test_known_failures_excuse_a_runner_that_comes_last(calls):
    for run in [
        *("npm test", "npm run build && yarn jest", "make", "make style test", "ci/one.sh", "cd src && ./run"),
        *("go test -json $(go list ./...)", "set -o pipefail; uv run pytest | tee log", "pnpm vitest run"),
    ]:
        assert not objection(calls, run), run


def test_known_failures_excuse_no_other_step(calls):
    for run in [
        *("pytest; python3 lint.py", "node --test && false", "./run && ./lint", "pytest; [ -f made ]", "tox"),
        *("sh ci/two.sh", "bash -o pipefail -c 'pytest && ruff check'", "npm run both", "npm run unit"),
        *("make all", "make both", "make test style", "make -k style test", "npm test --workspaces", "npm run again"),
        *("ruff check || code=1; pytest || code=1; exit $code", "for d in a b; do pytest $d || exit 1; done"),
    ]:
        assert objection(calls, run), run


def test_known_failures_excuse_no_coverage_floor(calls):
    assert "coverage" in objection(calls, "pytest --cov --cov-fail-under=90")
    assert "coverage" in objection(calls, "pytest --cov", "FAIL Required test coverage of 90.0% not reached.")
    assert not objection(calls, "pytest --cov", "Required test coverage of 90.0% reached.")


@pytest.mark.parametrize(
    ("run", "files", "is_seen"),
    [
        ("python3 lint.py", {"lint.py": "os.system('openspec validate')"}, True),
        ("uv run lint.py", {"lint.py": "os.system('openspec validate')"}, True),
        ("pytest", {"src/helper.py": "glob('openspec/specs/**/*.md')"}, True),
        ("pytest", {"README.md": "See openspec/specs.", ".prettierignore": "openspec/\n"}, False),
    ],
)
def test_a_check_sees_openspec_if_any_code_names_it(empty, run, files, is_seen):
    empty.start({"docs": {"run": run}}, files)
    project, tree = Project(empty.root), empty.git("rev-parse", "HEAD^{tree}")
    config = config_in(project, tree)
    part = needs.of_check(project, config, config.checks["docs"], tree).part
    assert bool(part.among(["openspec/specs/a/spec.md"])) == is_seen
