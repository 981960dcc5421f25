"""Specs through the loop: parallel changes, sync, adoption and the real OpenSpec CLI."""

import os
import shutil
import subprocess

import pytest

from support import DELTA, DOCS_CLAIM, PRICES, SCENARIO_CLAIM, SPEC, TOOLS, write

MAIN = "openspec/specs/prices/spec.md"
MODIFIED = "## MODIFIED Requirements\n\n" + SPEC[SPEC.index("### Requirement") :]
EMPTY_BASKET = "\n#### Scenario: No prices\n- **WHEN** a basket is empty\n- **THEN** its total is 0\n"
BEGUN = {
    "openspec/changes/round/proposal.md": "## Why\n\nDigits.\n",
    "openspec/changes/round/specs/prices/spec.md": DELTA,
}


@pytest.fixture
def specced(empty):
    return empty.start({"docs": empty.docs_check}, {MAIN: SPEC})


def reword(project, name, words):
    return project.change(name, {}, [DOCS_CLAIM], {"prices": MODIFIED.replace("add prices up", words)})


def test_parallel_edits_are_warned_of_and_both_survive_with_their_acceptance(specced):
    reword(specced, "words", "add every price up")
    specced.change("empty", {}, [DOCS_CLAIM | {"scenario": "No prices"}], {"prices": MODIFIED + EMPTY_BASKET})
    assert "Totals" in specced.cl("status", "words").finding("requirement-overlap")["message"]
    specced.accept("empty")
    specced.land("words")
    assert "-The shop" not in specced.cl("spec", "preview", "empty")["diff"]
    assert specced.cl("change", "sync", "empty")["state"] == "accepted"
    specced.cl("land", "empty")
    assert specced.read(MAIN) == SPEC.replace("prices up", "every price up") + EMPTY_BASKET


def test_an_overlap_in_files_is_seen_as_soon_as_it_is_written(quick):
    quick.note("one", {"src/prices.py": "# One.\n" + PRICES})
    other = quick.note("two")
    assert quick.cl("status", "one").codes == {"unchecked"}
    write(other, {"src/prices.py": None})
    assert quick.cl("status", "one").codes == {"unchecked", "file-overlap"}


def test_a_conflict_blocks_until_a_second_sync_concludes_it(specced):
    sandbox = reword(specced, "two", "add net prices up")
    write(sandbox, {"docs/guide.md": "Net.\n"})
    specced.accept("two")
    write(reword(specced, "one", "add gross prices up"), {"docs/guide.md": "Gross.\n"})
    specced.land("one")
    assert "Totals" in specced.cl("land", "two", expect=1).out
    assert "sync-conflict" in specced.cl("change", "sync", "two", expect=1).blockers
    assert "<<<<<<< this change\nNet." in (sandbox / "docs/guide.md").read_text()
    write(sandbox, {"docs/guide.md": "Both.\n"})
    assert "spec.md" in specced.cl("change", "sync", "two", expect=1)["error"]["message"]
    specced.contract("two", [DOCS_CLAIM], {"prices": MODIFIED.replace("add prices", "add all prices")})
    specced.cl("prove", "two", expect=1)
    specced.cl("change", "sync", "two")
    assert specced.cl("prove", "two")["state"] == "proven"
    assert "<<<<<<<" not in specced.git("log", "-p", "-m", "change/two")
    specced.land("two")
    assert "add all prices" in specced.read(MAIN)


def test_a_scenario_is_renamed_only_on_purpose(specced):
    delta = {"prices": MODIFIED.replace("Two prices", "A pair")}
    specced.change("pair", {}, [DOCS_CLAIM | {"scenario": "A pair"}], delta)
    assert "scenarios:" in specced.cl("prove", "pair", expect=2).out
    specced.contract("pair", [], delta, scenarios=[{"rename": "Two prices", "to": "A pair"}])
    specced.cl("spec", "validate", "pair", "--strict")
    specced.land("pair")
    assert specced.read(MAIN) == SPEC.replace("Two prices", "A pair")


@pytest.mark.parametrize(
    ("files", "blockers"),
    [
        ({MAIN: SPEC.replace("SHALL", "SHALL NOT")}, {"spec-edited"}),
        ({MAIN: None}, {"spec-edited"}),
        ({"openspec/changes/archive/2020-01-01-old/proof.json": "{}"}, {"archive-edited"}),
        ({MAIN: SPEC.replace("added up and shown", "added up and then shown")}, set()),
    ],
)
def test_a_direct_edit_to_a_requirement_or_the_archive_blocks(specced, files, blockers):
    specced.note(files=files)
    assert specced.cl("prove", "note", expect=len(blockers)).blockers == blockers


def test_a_delta_that_git_ignores_blocks(specced):
    specced.commit({".gitignore": "specs/\n"})
    sandbox = specced.note(specs={"prices": DELTA})
    blocked = specced.cl("prove", "note", expect=1)
    assert "Git ignores openspec/changes/note/specs/prices/spec.md" in blocked.finding("would-not-land")["message"]
    write(sandbox, {".gitignore": "/specs/\n"})
    specced.contract("note", [{"id": "rounds", "scenario": "Tenths add up", "check": "docs"}])
    specced.land("note")
    assert "Rounding" in specced.read(MAIN)


@pytest.mark.parametrize("how", ["untracked", "staged", "committed", "committed and edited", "edited since"])
def test_an_existing_change_is_adopted(specced, how):
    write(specced.root, BEGUN)
    if how == "staged":
        specced.git("add", "openspec")
    if how.startswith("committed"):
        specced.commit(BEGUN)
    if how == "committed and edited":
        write(specced.root, {"openspec/changes/round/proposal.md": "## Why\n\nMore digits.\n"})
    assert specced.cl("change", "new", "round")["claims"][0]["says"] == "Tenths add up"
    if how == "edited since":
        write(specced.root, {"openspec/changes/round/design.md": "Second thoughts.\n"})
    notes = " ".join(specced.land("round")["notes"])
    assert "Rounding" in specced.read(MAIN)
    assert (
        (specced.root / "openspec/changes/round/proposal.md").exists() == (how == "edited since") == ("stays" in notes)
    )
    assert specced.git("status", "--porcelain") == ("?? openspec/changes/round/" if how == "edited since" else "")
    assert bool(specced.trash()) == (how not in ("committed", "edited since"))


def test_validate_and_preview_need_no_git(empty):
    write(
        empty.root,
        {MAIN: SPEC, **BEGUN, "openspec/changes/bad/specs/prices/spec.md": MODIFIED.replace("Totals", "Sums")},
    )
    empty.cl("spec", "preview", "round", "--out", "out", env={"PATH": ""}, fresh=True)
    assert "Rounding" in empty.read("out/prices/spec.md")
    assert empty.cl("spec", "preview", "round", "--out", "out", expect=2).error == "out-taken"
    items = empty.cl("spec", "validate", expect=2)["items"]
    assert {item["id"]: item["valid"] for item in items} == {"prices": True, "bad": False, "round": True}
    assert "specs/prices/spec.md:3" in empty.run("spec", "validate", "bad").err


def test_trace_follows_a_test_until_it_is_gone(empty):
    project = empty.start(files={MAIN: SPEC})
    project.change(claims=[SCENARIO_CLAIM], specs={"prices": DELTA})
    project.land("round")

    def trace():
        return [(row["scenario"], row["change"], row["status"]) for row in project.cl("spec", "trace")["scenarios"]]

    project.git("mv", "tests/test_rounding.py", "tests/test_moved.py")
    project.git("commit", "-qm", "Move")
    assert trace() == [("Two prices", None, "untested"), ("Tenths add up", "round", "tested")]
    project.commit({"tests/test_moved.py": ""})
    assert trace()[1][2] == "test-gone"


def test_the_real_openspec_accepts_what_cl_landed(empty):
    openspec = TOOLS / "node_modules/.bin/openspec"
    if not shutil.which("node") or not openspec.exists():
        pytest.skip("needs Node, and the OpenSpec CLI that .ci/tools installs")
    empty.git("init", "-q", "-b", "main")
    empty.commit({"Makefile": "test:\n\ttrue\n"})
    empty.cl("init", "--commit")
    claim = {"id": "c", "check": "unit"}
    empty.change("round", {}, [claim | {"scenario": "Tenths add up"}], {"prices": DELTA})
    empty.land("round")
    empty.change(
        "empty", {}, [claim | {"scenario": "No prices"}], {"prices": DELTA.replace("ADDED", "MODIFIED") + EMPTY_BASKET}
    )
    empty.land("empty")
    env = os.environ | {"OPENSPEC_TELEMETRY": "0", "DO_NOT_TRACK": "1"}
    done = subprocess.run([openspec, "validate", "--all"], cwd=empty.root, env=env, capture_output=True, text=True)
    assert (done.returncode, "1 passed" in done.stdout) == (0, True), done


REFUNDS = "### Requirement: Refunds\nThe shop SHALL pay back.\n"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("specs/prices/spec.md", f"{DELTA}\n## Notes\n\n{REFUNDS}"),
        ("specs/prices/spec.md", f"{REFUNDS}\n{DELTA}"),
        ("specs/prices/spec.md", f"{DELTA}\n## RENAMED Requirements\n\n{REFUNDS}"),
        ("specs/prices/spec.md", f"{DELTA}\n{REFUNDS[1:]}"),
        ("specs/prices/more.md", REFUNDS),
        ("spec/prices/spec.md", f"## ADDED Requirements\n\n{REFUNDS}"),
    ],
    ids=["under notes", "above all", "under renamed", "too high", "another file", "another folder"],
)
def test_a_requirement_that_will_not_be_merged_is_told_before_land(specced, path, text):
    claim = DOCS_CLAIM | {"says": None, "scenario": "Tenths add up", "kind": "kept"}
    sandbox = specced.change("round", {}, [claim], {"prices": DELTA})
    write(sandbox / "openspec/changes/round", {path: text, "design.md": f"{DELTA}\n```\n{REFUNDS}```\n"})
    [finding] = specced.cl("prove", "round")["findings"]
    assert (finding["code"], "“Refunds”" in finding["message"]) == ("requirement-dropped", True)
    terminal = specced.at_terminal("accept", "round")
    terminal.expect("(?s)Needs your attention.*“Refunds”")
    terminal.close()
