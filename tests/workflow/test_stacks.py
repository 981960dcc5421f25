"""Changes that build on other changes."""

import json
import shutil
from pathlib import Path

import pytest

from killing import killed
from support import CLAIM, DELTA, DOCS_CLAIM, ROUNDED, SCENARIO_CLAIM, SPEC, write


def stacked(project, name, parent, files, claims=(DOCS_CLAIM,), **contract):
    sandbox = Path(project.cl("change", "new", name, "--why", "It goes further", "--parent", parent)["sandbox"])
    write(sandbox, files)
    project.contract(name, claims, **contract)
    return sandbox


def two_accepted(project, **settings):
    project.start({"docs": project.docs_check}, **settings)
    project.note("one", {"docs/one.md": "Private draft.\n", "docs/guide.md": "One.\n"})
    stacked(project, "two", "one", {"docs/two.md": "Two.\n"})
    project.accept("one"), project.accept("two")
    return project


def two_to_be_merged(project):
    return two_accepted(project, land={"strategy": "merge"})


@pytest.fixture
def pair(shared):
    return shared(two_accepted)


def ever_on_main(project):
    return project.git("log", "-p", "-m", "main")


@pytest.mark.parametrize("strategy", ["squash", "merge"])
def test_three_that_edit_one_line_land_in_order_each_accepted_once(empty, strategy):
    project = empty.start({"docs": empty.docs_check}, land={"strategy": strategy})
    start = project.git("rev-parse", "main")
    project.note("c", {"docs/guide.md": "One.\n"})
    stacked(project, "b", "c", {"docs/guide.md": "Two.\n"})
    stacked(project, "a", "b", {"docs/guide.md": "Three.\n"})
    for name in "abc":
        project.accept(name)
    assert [line.split("  accepted")[0].rstrip() for line in project.run("status").out.splitlines()[1:]] == [
        "c",
        "└─ b",
        "   └─ a",
    ]
    project.cl("land", "--all")
    assert project.git("log", "--first-parent", "-3", "--format=%s").split() == ["A", "B", "C"]
    assert (project.read("docs/guide.md"), project.git("status", "--porcelain"), project.runs("docs")) == (
        "Three.\n",
        "",
        3,
    )
    assert [entry["event"] for entry in project.cl("log")["entries"]].count("accept") == 3
    assert "changeloop@invalid" not in project.git("log", "--format=%ae")
    project.git("clone", "-q", "--no-local", ".", project.base / "fresh")
    project.cl("verify", f"{start}..HEAD", cwd=project.base / "fresh")


def test_a_childs_claims_and_deltas_are_of_its_own_work(empty):
    project = empty.start(files={"openspec/specs/prices/spec.md": SPEC})
    project.change(claims=[SCENARIO_CLAIM], specs={"prices": DELTA})
    modified = DELTA.replace("ADDED", "MODIFIED").replace("to cents", "to whole cents")
    test = "from prices import total\n\n\ndef test_again():\n    assert total([0.1, 0.2]) == 0.3\n"
    claim = CLAIM | {"tests": ["test_again"]}
    sandbox = stacked(project, "whole", "round", {"tests/test_again.py": test}, [claim], specs={"prices": modified})
    assert project.cl("change", "show", "whole")["files"] == ["tests/test_again.py"]
    assert project.cl("prove", "whole", expect=1).blockers == {"claim-vacuous"}
    write(sandbox, {"src/prices.py": ROUNDED.replace("2)", "1)"), "tests/test_again.py": test.replace("0.2]", "0.21]")})
    project.accept("whole"), project.land("round")
    project.cl("land", "whole")
    assert "whole cents" in project.read("openspec/specs/prices/spec.md")


def test_a_child_waits_for_its_parent(pair):
    before = pair.everything()
    assert pair.cl("land", "two", expect=1).error == "parent-not-landed"
    assert len(pair.cl("land", "two", "one", "--dry-run")["changes"]) == 2
    write(pair.sandbox("one"), {"docs/one.md": "Edited.\n"})
    assert "waits for one" in pair.cl("land", "--all")["notes"][0]
    assert pair.everything() == before


def test_a_child_stays_when_its_parent_fails_to_land(pair):
    pair.commit({"docs/guide.md": "Theirs.\n"})
    errors = [change["error"]["code"] for change in pair.cl("land", "--all", expect=1)["changes"]]
    assert errors == ["conflict", "parent-not-landed"]


@pytest.mark.parametrize("synced", ["one", "two"])
def test_a_sync_brings_the_parents_edits_and_keeps_the_acceptance(pair, synced):
    pair.commit({"docs/more.md": "More.\n"}, cwd=pair.sandbox("two"))
    pair.accept("two")
    write(pair.sandbox("one"), {"docs/one.md": "Edited.\n"})
    assert "parent-moved" in pair.cl("status", "two").codes
    pair.cl("change", "sync", synced)
    assert (pair.sandbox("two") / "docs/one.md").read_text() == "Edited.\n"
    assert (pair.cl("prove", "two")["state"], pair.cl("status", "two").codes) == ("accepted", set())
    assert "Edit by hand" in pair.git("log", "--format=%s", "main..change/two")


def test_what_the_parent_took_back_does_not_land_through_the_child(shared):
    project = shared(two_to_be_merged)
    write(project.sandbox("one"), {"docs/one.md": None})
    project.land("one")
    project.cl("land", "two")
    assert ("Private draft" in ever_on_main(project), project.read("docs/two.md")) == (False, "Two.\n")


@pytest.mark.parametrize("conflicts", [False, True])
def test_an_abandoned_parents_work_never_lands(shared, conflicts):
    project = shared(two_to_be_merged)
    sandbox = project.sandbox("two")
    project.commit({"docs/guide.md" if conflicts else "docs/more.md": "Mine.\n"}, cwd=sandbox)
    project.accept("two")
    project.cl("change", "abandon", "one")
    refused = project.cl("land", "two", expect=1)
    assert refused.blockers == {"parent-abandoned"}
    project.cl("change", "sync", "two", expect=1)
    project.cl(*refused["next"]["command"].split()[1:], expect=int(conflicts))
    if conflicts:
        project.commit({"docs/guide.md": "Mine.\n"}, cwd=sandbox)
        project.cl("change", "sync", "two")
    project.land("two")
    assert ("Private draft" in ever_on_main(project), "Mine." in ever_on_main(project)) == (False, True)


def test_a_branch_that_has_anothers_work_as_its_own_is_blocked(pair):
    pair.cl("change", "new", "copy", "--from", "change/two")
    pair.contract("copy", [])
    assert "inherited-work" in pair.cl("prove", "copy", expect=1).blockers


def test_an_abandoned_changes_contract_does_not_land_through_a_copy_of_its_branch(quick):
    sandbox = quick.note("one")
    quick.git("add", "-A", cwd=sandbox)
    quick.git("commit", "-qm", "One", cwd=sandbox)
    quick.cl("change", "new", "copy", "--from", "change/one", "--why", "A copy")
    quick.contract("copy", [])
    quick.cl("change", "abandon", "one")
    assert quick.cl("prove", "copy", expect=1).blockers == {"inherited-work"}


def test_a_conflict_with_the_parent_is_left_for_the_childs_own_sync(pair):
    write(pair.sandbox("two"), {"docs/guide.md": "Two.\n"})
    write(pair.sandbox("one"), {"docs/guide.md": "One, edited.\n"})
    assert "cl change sync two" in pair.cl("change", "sync", "one")["notes"][-1]
    assert (pair.sandbox("two") / "docs/guide.md").read_text() == "Two.\n"
    assert pair.cl("change", "sync", "two", expect=1).error == "conflict"
    pair.cl("change", "sync", "two", "--ours", "docs/guide.md")
    pair.accept("one"), pair.accept("two")
    pair.cl("land", "--all")
    assert pair.read("docs/guide.md") == "Two.\n"


def test_a_change_moves_to_another_target_without_the_old_ones_work(empty):
    project = empty.start({"docs": empty.docs_check}, land={"strategy": "merge"})
    project.git("branch", "release")
    project.commit({"docs/next.md": "Unreleased.\n"})
    project.note()
    project.accept("note")
    moved = project.cl("change", "sync", "note", "--target", "release")
    assert (moved["target"], project.cl("prove", "note")["state"]) == ("release", "proven")
    project.land("note")
    history = project.git("log", "-p", "release")
    assert ("Notes." in history, "Unreleased" in history) == (True, False)


def test_a_changes_branch_as_the_target_means_its_parent(pair):
    three = pair.cl("change", "new", "three", "--target", "change/two")
    assert (three["target"], three["parent"]) == ("main", "two")
    assert "circle" in pair.cl("change", "sync", "one", "--target", "change/three", expect=2)["error"]["message"]
    assert pair.cl("change", "sync", "three", "--target", "change/one")["parent"] == "one"


def test_a_stored_change_whose_target_is_a_changes_branch_must_move_before_it_lands(pair):
    pair.note("old")
    record = pair.state / "changes/old.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"target": "change/one"}))
    pair.accept("old"), pair.cl("land", "one")
    refused = pair.cl("land", "old", expect=1)
    assert refused.error == "target-is-a-change"
    pair.cl(*refused["next"]["command"].split()[1:])
    pair.land("old")
    assert pair.read("docs/old.md") == "Notes.\n"


def test_a_child_can_be_undone_and_restored(pair):
    pair.cl("land", "--all")
    pair.cl("land", "--undo", "two")
    shutil.rmtree(pair.sandbox("two"))
    pair.git("gc", "-q", "--prune=now")
    pair.cl("change", "restore", "two")
    assert pair.cl("change", "show", "two")["files"] == ["docs/two.md"]


@pytest.mark.parametrize(
    ("when", "words"),
    [("after", "commit-tree"), ("before", "checkout-index"), ("before", "update-ref -m"), ("after", "update-ref -m")],
)
@pytest.mark.parametrize("options", [(), ("--target", "main")])
def test_a_killed_sync_of_a_child_never_makes_the_parents_work_its_own(pair, when, words, options):
    write(pair.sandbox("one"), {"docs/one.md": "Edited.\n"})
    killed(pair, when, words, "change", "sync", "two", *options)
    assert pair.cl("change", "show", "two").json.get("files") in (None, ["docs/two.md"])
    pair.cl("change", "sync", "two", *options)
    assert pair.cl("change", "show", "two")["files"] == ["docs/two.md"]
    assert (pair.sandbox("two") / "docs/one.md").exists() is not bool(options)
    assert pair.cl("prove", "two")["state"] == "accepted"


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_killed_landing_of_a_stack_goes_on_in_order(pair, when):
    killed(pair, when, "update-ref -m", "land", "--all")
    pair.cl("land", "--all")
    assert pair.git("log", "-2", "--format=%s").split() == ["Two", "One"]
