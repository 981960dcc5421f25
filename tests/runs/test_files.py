"""A run sees the files in its key, and no others."""

import sys

import pytest

from support import CLAIM, DOCS_CLAIM, FIX, PYTEST, Project, write


def test_a_file_outside_the_inputs_earns_no_pass(one_check, verdict):
    sandbox = one_check(run="test -e lenient || ! grep -r TODO docs", inputs=["docs/**"])
    write(sandbox, {"docs/note.md": "TODO\n", "lenient": ""})
    assert verdict()["status"] == "fail"


def test_git_lists_only_what_the_run_sees(one_check, verdict):
    one_check(run='test -z "$(git ls-files src; git status --porcelain)" && git ls-files | grep guide', inputs="docs/")
    assert verdict()["status"] == "pass"


@pytest.mark.parametrize(
    "run",
    [
        "cat src/prices.py",
        'cat "$PWD/src/prices.py"',
        "ls src",
        f"PYTHONPATH=src {sys.executable} -c 'import prices'",
    ],
)
def test_a_file_that_was_left_out_is_named(one_check, verdict, run):
    one_check(run=run, inputs=["docs/**"])
    assert "names src/prices.py, which the run did not see" in verdict()["note"]


def test_an_ordinary_failure_blames_no_input(one_check, verdict):
    one_check(run="echo the tests of the prices in docs/guide.md fail; false", inputs=["docs/**"])
    assert verdict()["note"] is None


@pytest.mark.parametrize("path", ["ruff.toml", ".eslintrc.json", "docs/.editorconfig", "web/package.json"])
def test_settings_and_manifests_are_seen_and_keyed(one_check, verdict, path):
    sandbox = one_check({path: "lax\n"}, run=f"grep -q lax {path}", inputs=["docs/**"])
    assert verdict()["status"] == "pass"
    write(sandbox, {path: "strict\n"})
    assert verdict()["status"] == "fail"


def test_the_settings_of_another_folder_do_not_run_the_check_again(one_check, verdict):
    sandbox = one_check(run="true", inputs=["docs/**"])
    verdict()
    write(sandbox, {"tests/conftest.py": "", "src/prices.py": ""})
    assert verdict()["reused"]


def test_a_script_that_a_script_starts_is_seen_and_keyed(one_check, verdict):
    files = {"Makefile": "lint:\n\tsh ci/lint.sh\n", "ci/lint.sh": ". ci/rules.sh\n", "ci/rules.sh": "true\n"}
    sandbox = one_check(files, run="make lint", inputs=["docs/**"])
    assert verdict()["status"] == "pass"
    write(sandbox, {"ci/rules.sh": "false\n"})
    assert verdict()["why"] == "ci/rules.sh changed"


def test_what_a_link_leads_to_is_seen(one_check, verdict):
    sandbox = one_check(run="grep -q total docs/code/prices.py", inputs=["docs/**"])
    (sandbox / "docs/code").symlink_to("../src")
    assert verdict()["status"] == "pass"


def test_the_contract_is_not_seen_by_default(one_check, verdict):
    one_check(run="! find . -name claims.yaml | grep .")
    assert verdict()["status"] == "pass"


@pytest.mark.parametrize(
    "reading",
    [
        "assert Path('openspec/changes/round/claims.yaml').exists()",
        "assert not list(Path('openspec').glob('changes/archive/*/claims.yaml'))",
    ],
)
def test_a_test_that_reads_openspec_must_pass_on_the_landed_tree(empty, reading):
    project = empty.start({"unit": {"run": PYTEST, "report": "junit"}})
    test = f"from pathlib import Path\n\n\ndef test_specs():\n    {reading}\n"
    project.change(files=FIX | {"tests/test_specs.py": test}, claims=[CLAIM])
    project.accept("round")
    assert project.cl("land", "round", expect=1).error == "candidate-fails"


@pytest.mark.parametrize(
    ("inputs", "status"),
    [(["*.ini"], "fail"), (["lib/src/**"], "fail"), (["/l*/*.ini"], "fail"), (["docs/**"], "pass")],
)
def test_patterns_see_into_a_submodule(empty, verdict, inputs, status):
    library = Project(empty.base, "library").start()
    project = empty.start({"docs": {"run": "! grep -r BAD .", "inputs": inputs}})
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "lib")
    project.git("commit", "-qm", "Add the library")
    sandbox = project.note()
    assert verdict()["status"] == "pass"
    library.commit({"pytest.ini": "BAD\n", "src/prices.py": "BAD\n"})
    project.git("pull", "-q", library.root, "main", cwd=sandbox / "lib")
    assert verdict()["status"] == status


def test_the_audit_finds_a_check_that_passes_over_what_it_is_not_given(empty):
    project = empty.start({"docs": empty.docs_check, "blind": {"run": "! grep -r sum .", "inputs": ["docs/**"]}})
    project.note()
    project.cl("prove", "note")
    [finding] = project.cl("prove", "note", "--audit-inputs", expect=1)["findings"]
    assert (finding["id"], project.state_of("note")) == ("undeclared-input:blind", "building")


def test_code_that_no_check_reads_leads_the_acceptance_screen(empty):
    project = empty.start({"docs": {"run": "! grep -r TODO docs", "inputs": ["docs/**"]}})
    files = {"docs/note.md": "Notes.\n", "src/prices.py": "def (\n", "tests/test_prices.py": None, "README.md": "Hi.\n"}
    project.change("note", files | {"pytest.ini": ""}, [DOCS_CLAIM])
    finding = project.cl("prove", "note").finding("unchecked")
    assert not finding["blocking"]
    assert finding["message"].startswith("No check reads pytest.ini, src/prices.py, tests/test_prices.py, so")
    terminal = project.at_terminal("accept", "note", env={"NO_COLOR": "1"})
    terminal.expect(r"Needs your attention\s+! No check reads")
    terminal.close()
