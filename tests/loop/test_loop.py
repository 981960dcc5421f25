"""The loop, from `change new` to an archived change."""

import json
import subprocess
import sys

import pytest

from support import CL, CLAIM, DELTA, FIX, NEW_TEST, PRICES, ROUNDED, SCENARIO_CLAIM, write


def test_a_change_lands_with_its_spec_and_its_proof(project):
    before = project.everything()
    sandbox = project.change(claims=[SCENARIO_CLAIM], specs={"prices": DELTA})
    proof = project.cl("prove", cwd=sandbox)
    assert (proof["state"], proof.claim()["on_base"], proof["next"]["command"]) == ("proven", "red", "cl accept round")
    project.cl("accept", "round", "--yes")
    assert project.everything() == before

    runs = project.runs("unit")
    assert project.cl("land", "round")["state"] == "archived"
    assert project.runs("unit") == runs
    assert project.read("src/prices.py") == ROUNDED
    assert "Requirement: Rounding" in project.read("openspec/specs/prices/spec.md")
    assert project.proof("round")["claims"][0]["tests"] == ["tests/test_rounding.py::test_rounds"]
    assert str(project.base) not in json.dumps(project.proof("round"))
    assert "Proven: Tenths add up" in project.git("log", "-1", "--format=%B")
    assert (project.git("status", "--porcelain"), project.git("branch", "--list", "change/*")) == ("", "")
    assert not sandbox.exists()
    assert project.cl("land", "round")["state"] == "archived"
    events = [entry["event"] for entry in project.cl("log", "round")["entries"]]
    assert (events[0], events[-1], "accept" in events, "run" in events) == ("new", "land", True, True)


def test_a_check_says_why_it_runs_and_the_others_are_reused(project):
    sandbox = project.change()
    project.cl("prove", "round")
    write(sandbox, {"docs/guide.md": "Better.\n"})
    assert project.state_of("round") == "stale"
    proof = project.cl("prove", "round")
    assert (proof.check("docs")["why"], proof.check("unit")["reused"]) == ("docs/guide.md changed", True)


def test_receipts_serve_other_changes(quick):
    quick.note("one", {"docs/same.md": "Same.\n"})
    quick.note("two", {"docs/same.md": "Same.\n"})
    quick.cl("prove", "one")
    assert quick.state_of("two") == "proven"
    assert quick.runs("docs") == 1


def test_a_failure_shows_its_place_the_log_and_the_fix(empty):
    project = empty.start({"unit": empty.unit_check | {"fix": "Read the prices guide."}})
    project.change(files={"tests/test_rounding.py": NEW_TEST})
    out = project.run("prove", "round").out
    assert "tests/test_rounding.py:5  test_rounds" in out
    assert "1 failed" in out
    assert "fix: Read the prices guide." in out
    assert "_scratch" not in out
    assert len(out) < 2500


def test_a_selector_that_misses_suggests_a_near_one(project):
    project.change(claims=[CLAIM | {"tests": ["test_round"]}])
    claim = project.cl("prove", "round", expect=1).claim()
    assert claim["status"] == "inconclusive"
    assert "tests/test_rounding.py::test_rounds" in claim["note"]


def test_tests_are_listed_while_the_contract_is_a_draft(project):
    project.cl("change", "new", "round")
    listed = [test["id"] for test in project.cl("tests", "round")["tests"]]
    assert listed == ["tests/test_prices.py::test_adds", "tests/test_prices.py::test_labels"]
    assert len(project.cl("tests", "--match", "*labels")["tests"]) == 1
    assert project.runs("unit") == 1


def test_a_scaffold_is_a_draft_until_it_is_filled_in(quick):
    assert quick.cl("change", "new", "round", "--why", "Digits", "--spec", "prices")["state"] == "draft"
    files = {problem["file"].rpartition("/")[2] for problem in quick.cl("prove", "round", expect=2)["problems"]}
    assert files == {"claims.yaml", "spec.md"}
    quick.cl("change", "validate", "round", expect=2)
    assert "Digits" in quick.cl("change", "show", "round")["contract"]["proposal.md"]


def test_only_prose_may_have_no_claims(quick):
    quick.change("words", {"docs/guide.md": "Clearer.\n"}, [])
    quick.change("code", {"src/prices.py": ROUNDED}, [])
    assert {each["change"]: each["state"] for each in quick.cl("change", "list")["changes"]} == {
        "code": "draft",
        "words": "building",
    }
    quick.land("words")


def test_an_existing_branch_is_brought_in_for_another_target(quick):
    quick.git("branch", "release")
    quick.git("switch", "-qc", "draft")
    quick.commit({"docs/new.md": "New.\n"})
    quick.cl("change", "new", "note", "--from", "draft", "--target", "release")
    quick.contract("note", [])
    quick.land("note")
    assert quick.git("show", "release:docs/new.md") == "New."
    assert quick.git("branch", "--show-current") == "draft"


@pytest.mark.parametrize(("strategy", "subjects"), [("squash", 2), ("merge", 4)])
def test_the_strategy_decides_whether_the_commits_stay(empty, strategy, subjects):
    project = empty.start({"docs": empty.docs_check}, land={"strategy": strategy})
    project.commit({"docs/first.md": "First.\n"}, cwd=project.note())
    project.accept("note")
    project.cl("land", "note", "--message", "Write the notes")
    log = project.git("log", "--topo-order", "--format=%s").split("\n")
    assert (log[0], len(log)) == ("Write the notes", subjects)


def test_a_dry_run_moves_nothing(quick):
    quick.note()
    quick.accept("note")
    before = quick.everything()
    assert "docs/note.md" in quick.cl("land", "note", "--dry-run")["paths"]
    assert (quick.everything(), quick.state_of("note")) == (before, "accepted")


def test_a_conflict_names_the_file_and_leads_to_sync(project):
    project.change()
    project.accept("round")
    project.commit({"src/prices.py": PRICES.replace("sum(prices)", "sum(prices, 0)")})
    refusal = project.cl("land", "round", expect=1)
    assert (refusal.error, refusal["next"]["command"]) == ("conflict", "cl change sync round")
    assert "src/prices.py" in refusal["error"]["message"]


def test_two_changes_green_alone_and_red_together_do_not_both_land(project):
    project.change()
    project.accept("round")
    project.commit(
        {"tests/test_exact.py": "from prices import total\n\ndef test_exact():\n    assert total([0.001])\n"}
    )
    refusal = project.cl("land", "round", expect=1)
    assert (refusal.check()["status"], refusal["next"]["command"]) == ("fail", "cl change sync round")
    assert project.read("src/prices.py") == PRICES


def test_receipts_can_be_listed_and_shown(quick):
    quick.note(files={"docs/note.md": "TODO\n"})
    quick.cl("prove", "note", expect=1)
    failed = next(each for each in quick.cl("receipts", "list")["receipts"] if each["status"] == "fail")
    assert "docs/note.md:TODO" in quick.run("receipts", "show", failed["id"][:6]).out
    assert quick.cl("receipts", "show", "zz", expect=2).error == "unknown-receipt"


def test_one_check_can_be_run_alone_or_again(project):
    project.change(files=FIX)
    assert project.cl("prove", "round", "--check", "docs")["state"] == "building"
    project.cl("prove", "round", "--check", "docs", "--rerun")
    assert (project.runs("docs"), project.runs("unit")) == (2, 0)
    assert "docs" in project.cl("prove", "round", "--check", "doc", expect=2)["error"]["fix"]


def test_the_demo_needs_no_identity_and_runs_under_an_agent_host(empty, private_home):
    (private_home / ".gitconfig").unlink()
    steps = empty.cl("demo", env={"CURSOR_AGENT": "1"})["steps"]
    assert [step["exit"] for step in steps] == [0, 1, 0, 0, 0, 0]


@pytest.mark.parametrize("command", ["status", "prove"])
def test_the_fast_paths_import_no_heavy_library_and_start_git_little(project, tmp_path, command):
    project.change(claims=[SCENARIO_CLAIM], specs={"prices": DELTA})
    project.cl("prove", "round")
    trace = tmp_path / "trace"
    done = subprocess.run(
        ["env", f"GIT_TRACE={trace}", sys.executable, "-X", "importtime", *CL[1:], command, "round"],
        cwd=project.root,
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    heavy = {"typer", "pydantic", "git", "yaml", "filelock", "rich", "pathspec", "dataclasses", "jinja2", "psutil"}
    assert "changeloop" in imported
    assert not imported & heavy
    # Five find the repository and the snapshot. GIT_TRACE, the base run's tree and a settling index add one each.
    assert trace.read_text().count("built-in: git") <= 8


def test_a_new_change_knows_its_snapshot_without_reading_the_checkout(quick, tmp_path):
    trace = tmp_path / "trace"
    opened = quick.cl("change", "new", "note", "--spec", "notes", env={"GIT_TRACE": str(trace)})
    assert "diff-files" not in trace.read_text()
    assert quick.git("rev-parse", "refs/changeloop/snapshots/note") == opened["snapshot"]
    assert opened.json == quick.cl("status", "note").json


@pytest.mark.parametrize("files", [{".gitignore": "openspec/\n"}, {".gitattributes": "* text=auto\n"}])
def test_a_new_change_is_described_as_git_sees_it(quick, files):
    quick.commit(files)
    opened = quick.cl("change", "new", "note", "--why", "One line.\r\nAnother.")
    assert opened.json == quick.cl("status", "note").json
