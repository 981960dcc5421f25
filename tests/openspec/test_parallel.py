"""A change against a target that moved: the merge, the rebase that must agree with it, and revert."""

import pytest

from changeloop.openspec.merge import ScenarioEdit, merge
from changeloop.openspec.rebase import rebase, revert

SPEC = "loans/spec.md"
DELTA = "specs/loans/spec.md"
TEXT = "The library SHALL lend books."
MAPS = "The library SHALL lend maps."
FILMS = "The library SHALL lend films."


def landed(change, base, target, edits=()):
    """The specs after Land, which must be the same with and without a sync."""
    merged = merge("c", change, target, base=base, edits=edits)
    rebased = rebase("c", change, base, target, edits=edits)
    again = merge("c", change | rebased.files, target, edits=edits)
    assert merged.errors + merged.conflicts + rebased.conflicts + again.errors == []
    assert again.specs == merged.specs
    return target | merged.specs


def conflict(change, base, target, edits=()):
    """The one conflict, which a sync must mark so that it cannot land unseen."""
    merged = merge("c", change, target, base=base, edits=edits)
    assert (merged.errors, merged.specs, len(merged.conflicts)) == ([], {}, 1)
    rebased = rebase("c", change, base, target, edits=edits)
    assert [each.message for each in rebased.conflicts] == [merged.conflicts[0].message]
    assert "conflict marker" in merge("c", change | rebased.files, target).errors[0].message
    assert rebase("c", change | rebased.files, target, target).conflicts
    return merged.conflicts[0].message


def test_a_new_scenario_keeps_the_rewording_that_landed_meanwhile(write):
    base, target = (write.specs(write.requirement("A", text, One="x")) for text in (TEXT, MAPS))
    change = write.change(modified=[write.requirement("A", TEXT, One="x", Two="y")])
    assert landed(change, base, target) == write.specs(write.requirement("A", MAPS, One="x", Two="y"))
    assert [each.name for each in merge("c", change, target, base=base).changed] == ["Two"]


def test_two_added_scenarios_both_survive(write):
    base, target = write.specs(write.requirement("A", One="x")), write.specs(write.requirement("A", One="x", Two="y"))
    change = write.change(modified=[write.requirement("A", One="x", Three="z")])
    assert landed(change, base, target) == write.specs(write.requirement("A", One="x", Two="y", Three="z"))


def test_edits_to_different_paragraphs_both_survive(write):
    base, ours, theirs, both = (
        write.requirement("A", f"{a}\n\n{b}") for b in ("Daily.", "Weekly.") for a in (TEXT, MAPS)
    )
    assert landed(write.change(modified=[ours]), write.specs(base), write.specs(theirs)) == write.specs(both)


def test_a_scenario_that_the_target_dropped_stays_dropped(write):
    base, target = write.specs(write.requirement("A", One="x", Two="y")), write.specs(write.requirement("A", One="x"))
    change = write.change(modified=[write.requirement("A", MAPS, One="x", Two="y")])
    assert landed(change, base, target) == write.specs(write.requirement("A", MAPS, One="x"))


def test_a_renamed_scenario_takes_the_targets_edit_along(write):
    base, target = (write.specs(write.requirement("A", Old=outcome)) for outcome in "xy")
    change = write.change(modified=[write.requirement("A", New="x")])
    assert landed(change, base, target, [ScenarioEdit("Old", "New")]) == write.specs(write.requirement("A", New="y"))


def test_an_edit_follows_a_requirement_that_the_target_renamed(write):
    base, target = (write.specs(write.requirement(name, One="x")) for name in "AZ")
    change = write.change(modified=[write.requirement("A", MAPS, One="x")])
    assert landed(change, base, target) == write.specs(write.requirement("Z", MAPS, One="x"))


def test_a_rename_takes_the_targets_edit_along(write):
    base, target = (write.specs(write.requirement("A", text, One="x")) for text in (TEXT, MAPS))
    change = write.change(renamed=[("A", "Z")], modified=[write.requirement("Z", One="y")])
    assert landed(change, base, target) == write.specs(write.requirement("Z", MAPS, One="y"))


def test_what_the_target_did_already_is_no_conflict(write):
    base = write.specs(*(write.requirement(name, f"It SHALL {name}.") for name in "ABC"))
    change = write.change(
        renamed=[("A", "Z")], removed=["B"], modified=[write.requirement("C", MAPS)], added=[write.requirement("D")]
    )
    target = merge("c", change, base).specs
    assert landed(change, base, target) == target


def test_two_changes_may_each_create_the_capability(write):
    a, b = write.requirement("A"), write.requirement("B")
    assert landed(write.change(added=[b]), {}, write.specs(a)) == write.specs(a, b)


def test_a_capability_that_gained_a_requirement_is_not_retired(write):
    a, b = write.requirement("A"), write.requirement("B")
    change = write.change(removed=["A"]) | {".openspec.yaml": b"schema: spec-driven\nretire_capabilities: true\n"}
    assert landed(change, write.specs(a), write.specs(a, b)) == write.specs(b)


def test_edits_to_one_sentence_conflict(write):
    base, target = (write.specs(write.requirement("Lending", text)) for text in (TEXT, MAPS))
    change = write.change(modified=[write.requirement("Lending", FILMS)])
    assert '"Lending"' in conflict(change, base, target)
    marked = f"<<<<<<< this change\n{FILMS}\n=======\n{MAPS}\n>>>>>>> target"
    assert rebase("c", change, base, target).files == write.change(modified=[write.requirement("Lending", marked)])


def test_a_conflict_inside_a_fence_cannot_land_either(write):
    base, ours, theirs = (write.requirement("A", f"{TEXT}\n```\n{word}\n```") for word in "xyz")
    assert "its text" in conflict(write.change(modified=[ours]), write.specs(base), write.specs(theirs))


@pytest.mark.parametrize(
    ("ours", "theirs", "edits"),
    [
        ({"One": "x", "Two": "ours"}, {"One": "x", "Two": "theirs"}, []),
        ({"One": "x", "Two": "ours"}, {"One": "x"}, []),
        ({"One": "x"}, {"One": "x", "Two": "theirs"}, [ScenarioEdit("Two", None)]),
        ({"One": "x", "Two": "y", "New": "ours"}, {"One": "x", "Two": "y", "New": "theirs"}, []),
        ({"One": "x", "New": "y"}, {"One": "x", "Two": "y", "New": "theirs"}, [ScenarioEdit("Two", "New")]),
        ({"One": "x", "New": "y"}, {"One": "x", "Other": "y"}, [ScenarioEdit("Two", "New")]),
    ],
    ids=["both-edit", "they-drop", "we-drop", "both-add", "name-taken", "both-rename"],
)
def test_clashes_over_a_scenario(write, ours, theirs, edits):
    base, target = write.specs(write.requirement("A", One="x", Two="y")), write.specs(write.requirement("A", **theirs))
    assert "scenario" in conflict(write.change(modified=[write.requirement("A", **ours)]), base, target, edits)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("modify", "remove"),
        ("remove", "modify"),
        ("remove", "rename"),
        ("rename", "remove"),
        ("rename", "rename otherwise"),
        ("rename", "add"),
        ("add", "add otherwise"),
        ("add", "rename"),
        ("remove absent", "add"),
    ],
)
def test_clashes_over_a_requirement(write, ours, theirs):
    changes = {
        "modify": write.change(modified=[write.requirement("A", MAPS)]),
        "remove": write.change(removed=["A"]),
        "remove absent": write.change(removed=["Z"]),
        "rename": write.change(renamed=[("A", "Z")]),
        "rename otherwise": write.change(renamed=[("A", "Y")]),
        "add": write.change(added=[write.requirement("Z", MAPS)]),
        "add otherwise": write.change(added=[write.requirement("Z", FILMS)]),
    }
    base = write.specs(write.requirement("A"), write.requirement("B"))
    message = conflict(changes[ours], base, merge("t", changes[theirs], base).specs)
    assert '"A"' in message or '"Z"' in message


def test_removals_that_together_empty_the_spec_conflict(write):
    a, b = write.requirement("A"), write.requirement("B")
    merged = merge("c", write.change(removed=["A"]), write.specs(a), base=write.specs(a, b))
    assert (merged.errors, len(merged.conflicts)) == ([], 1)


def test_rebase_leaves_alone_a_delta_that_needs_no_change(write):
    a, b = write.requirement("A"), write.requirement("B")
    assert rebase("c", write.change(modified=[write.requirement("A", MAPS)]), write.specs(a), write.specs(a, b)) == (
        {},
        [],
    )


def test_revert_keeps_later_changes(write):
    a, b, c, d = (write.requirement(name, f"It SHALL {name}.") for name in "ABCD")
    before = write.specs(a, b, write.requirement("E", One="x"))
    after = write.specs(b, write.requirement("E", MAPS, One="x"), c)
    current = write.specs(b, write.requirement("E", MAPS, One="x", Two="y"), c, d)
    assert revert(before, after, current) == (write.specs(a, b, write.requirement("E", One="x", Two="y"), d), [])


def test_revert_deletes_a_new_spec_unless_it_has_grown(write):
    a, b = write.requirement("A"), write.requirement("B")
    assert revert({}, write.specs(a), write.specs(a)) == ({SPEC: None}, [])
    assert revert({}, write.specs(a), write.specs(a, b)) == (write.specs(b), [])


def test_revert_restores_a_retired_spec(write):
    specs = write.specs(write.requirement("A"))
    assert revert(specs, {}, {}) == (specs, [])


def test_revert_conflicts_with_a_later_edit_of_the_same_text(write):
    reverted = revert(*(write.specs(write.requirement("A", text)) for text in (TEXT, MAPS, FILMS)))
    assert reverted.specs == {}
    assert [(each.line, '"A"' in each.message) for each in reverted.conflicts] == [(8, True)]
