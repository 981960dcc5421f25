"""What counts as a pass, and as red on the base."""

import pytest

from support import CLAIM, DOCS_CLAIM, FIX, PYTEST, ROUNDED, write

CASES = '<testcase name="good"/><testcase name="red"><failure/></testcase>'
RED = f"echo '<testsuite>{CASES}</testsuite>' > $CL_REPORT"
IDLE = "from prices import label\n\n\ndef test_rounds():\n    assert label(1) == '$1'\n"


@pytest.mark.parametrize(
    ("run", "status", "words"),
    [
        (f"{RED}; exit 1", "pass", ""),
        ("make test", "pass", ""),
        (f"{RED}; exit 2", "fail", "exited with 2"),
        (f"{RED}; echo stopping after 1 failures; exit 1", "fail", "later tests"),
        ('sh red.sh "$CL_REPORT" && grep -r TODO src', "fail", "kept `grep -r TODO src` from running"),
    ],
)
def test_known_failures_excuse_only_the_runners_own_exit(one_check, verdict, run, status, words):
    files = {"red.sh": f"{RED}; exit 1\n", "Makefile": "test:\n\tsh red.sh\n"}
    one_check(files, run=run, report="junit", known_failures=["red"])
    found = verdict()
    assert (found["status"], words in (found["note"] or "")) == (status, True)


def test_one_check_succeeds_only_by_passing(quick):
    sandbox = quick.note(files={"docs/guide.md": "TODO\n"})
    quick.cl("waive", "note", "docs", "--reason", "Later", "--yes")
    assert quick.cl("prove", "note", "--check", "docs", expect=1).error == "check-not-passed"
    write(sandbox, {"docs/guide.md": "Mine.\n"})
    quick.cl("prove", "note", "--check", "docs")
    quick.commit({"docs/guide.md": "Theirs.\n"})
    quick.cl("change", "sync", "note", expect=1)
    quick.cl("prove", "note", "--check", "docs", expect=1)


@pytest.mark.parametrize("stream", ["/dev/stderr", "/dev/stdout"])
def test_opening_the_output_again_erases_nothing(one_check, verdict, stream):
    one_check(run=f"echo 1..1; echo not ok 1 - a; echo '# b' > {stream}; echo 1..1; echo ok 1 - b", report="tap")
    assert verdict()["counts"]["fail"] == 1


@pytest.mark.parametrize(
    "check",
    [
        {"run": f"test -e src/migrated && {PYTEST}"},
        {"run": PYTEST, "run_tests": PYTEST + " --no-such-option={files}"},
        {"run": PYTEST, "run_tests": "echo cannot take {files}; exit 2"},
    ],
)
def test_a_base_whose_tests_never_started_is_not_red(empty, check):
    project = empty.start({"unit": check | {"report": "junit"}})
    project.change(files={"src/migrated": "", "tests/test_rounding.py": IDLE})
    assert "claim-untried" in project.cl("prove", "round", expect=1).blockers


def test_a_base_whose_setup_broke_is_not_red(empty):
    project = empty.start({"unit": empty.unit_check}, setup={"run": f"test ! -e {empty.base}/late -o -e src/migrated"})
    project.change(files={"src/migrated": "", "tests/test_rounding.py": IDLE})
    write(empty.base, {"late": ""})
    assert "claim-untried" in project.cl("prove", "round", expect=1).blockers


def test_a_test_that_does_not_compile_on_the_base_is_weaker_evidence(empty):
    compiling = "for test in $(grep -l rounds tests/*.py); do grep -q round src/*.py || { echo $test:1; exit 1; }; done"
    check = {"run": f"{compiling}; {PYTEST}", "run_tests": f"{compiling}; {PYTEST} {{files}}", "report": "junit"}
    project = empty.start({"unit": check})
    project.change(files=FIX, claims=[CLAIM])
    assert project.cl("prove", "round").claim()["on_base"] == "absent"


def test_a_rejection_blocks_under_another_secret_and_an_acceptance_does_not_count(quick, monkeypatch):
    quick.note("refused"), quick.note("welcome")
    quick.cl("prove", "refused")
    quick.cl("reject", "refused", "--reason", "Not this way", "--yes")
    quick.commit({"docs/news.md": "News.\n"})
    quick.cl("change", "sync", "refused")
    quick.accept("welcome")
    monkeypatch.setenv("XDG_STATE_HOME", str(quick.base / "container"))
    assert quick.cl("prove", "refused", expect=1).blockers == {"rejected"}
    assert quick.cl("prove", "welcome")["state"] == "proven"


def test_a_change_with_no_work_is_not_proven(quick):
    quick.change("note", {}, [DOCS_CLAIM])
    write(quick.root, {"src/prices.py": ROUNDED})
    assert quick.cl("prove", "note", expect=1).blockers == {"no-work"}


def test_a_retry_inside_the_report_is_flaky(one_check, empty):
    report = '<testsuite><testcase name="a"><flakyFailure/></testcase></testsuite>'
    one_check({"report.xml": report}, run='cp report.xml "$CL_REPORT"', report="junit")
    assert not empty.cl("prove", "note").finding("flaky")["blocking"]
    empty.contract("note", [DOCS_CLAIM | {"tests": ["a"], "kind": "kept"}])
    assert empty.cl("prove", "note", expect=1).blockers == {"flaky"}
