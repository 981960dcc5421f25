"""One change against the specs that it was written for."""

import pytest

from changeloop.openspec.merge import SIZE_LIMIT, ScenarioEdit, merge, touched_specs

SPEC = "loans/spec.md"
DELTA = "specs/loans/spec.md"
DELTA_FILE = "openspec/changes/c/specs/loans/spec.md"
RETIRE = {".openspec.yaml": b"schema: spec-driven\ncreated: 2025-01-31\nretire_capabilities: true\n"}


def places(problems):
    return [(problem.file, problem.line) for problem in problems]


def names(scenarios):
    return [(scenario.requirement, scenario.name) for scenario in scenarios]


def test_all_four_operations_keep_the_order_of_the_spec(write):
    a, b, c, d = (write.requirement(name, Usual="fine") for name in "ABCD")
    reworded = write.requirement("C", "It MUST be quick.", Usual="fine", Fast="at once")
    change = write.change(added=[d], modified=[reworded], removed=["B"], renamed=[("A", "Z")])
    merged = merge("c", change, write.specs(a, b, c))
    assert merged.specs == write.specs(a.replace(": A", ": Z"), reworded, d)
    assert names(merged.changed) == [("C", "Fast"), ("D", "Usual")]
    assert names(merged.dropped) == [("B", "Usual")]
    assert [names(pair) for pair in merged.renamed] == [[("A", "Usual"), ("Z", "Usual")]]
    assert {name for _, name in merged.requirements} == set("ABCDZ")
    fast = merged.changed[0]
    assert change[DELTA].splitlines()[fast.line - 1] == b"#### Scenario: Fast"
    assert fast.file == DELTA_FILE


@pytest.mark.parametrize(
    ("opening", "purpose"),
    [
        ("", "TBD - created by archiving change c. Update Purpose after archive."),
        ("## Purpose\n<!-- fill in -->\n", "TBD - created by archiving change c. Update Purpose after archive."),
        ("## Purpose\nFines.\n", "Fines."),
        ("\ufeff## Purpose\nFines.\n", "Fines."),
    ],
)
def test_a_new_capability_gets_a_purpose(write, opening, purpose):
    block = write.requirement("A")
    merged = merge("c", {"specs/desk/fines/spec.md": f"{opening}## ADDED Requirements\n{block}".encode()}, {})
    expected = f"# desk/fines Specification\n\n## Purpose\n{purpose}\n\n## Requirements\n\n{block}\n"
    assert merged.specs == {"desk/fines/spec.md": expected.encode()}


def test_a_spec_with_windows_line_endings_keeps_them(write):
    a, b = write.requirement("A"), write.requirement("B")
    merged = merge("c", write.change(added=[b]), {SPEC: write.specs(a)[SPEC].replace(b"\n", b"\r\n")})
    assert merged.specs[SPEC] == write.specs(a, b)[SPEC].replace(b"\n", b"\r\n")


def test_a_change_that_was_applied_before_writes_nothing(write):
    a = write.requirement("A")
    change = write.change(added=[a], removed=["Gone"], renamed=[("Old", "B")])
    merged = merge("c", change, write.specs(a, "\n\n", write.requirement("B")))
    assert (merged.specs, merged.errors, merged.changed) == ({}, [], [])
    assert "Gone" in merged.warnings[0].message


def test_fenced_headings_and_markers_are_only_examples(write):
    block = write.requirement("A", "It SHALL show:\n```\n## REMOVED Requirements\n\n\n<<<<<<< HEAD\n```")
    b = write.requirement("B")
    assert merge("c", write.change(added=[block]), write.specs(b)).specs == write.specs(b, block)


def test_every_error_is_reported_at_once(write):
    change = write.change(removed=["a"], modified=[write.requirement("Nope")], added=["### Requirement: Bare"])
    merged = merge("c", change, write.specs(write.requirement("A")))
    assert places(merged.errors) == [(DELTA_FILE, line) for line in (3, 7, 16, 16)]
    assert '"A"' in merged.errors[0].fix
    assert merged.specs == {}


@pytest.mark.parametrize(
    ("tail", "line", "cause"),
    [
        (b"```\n## REMOVED Requirements\n### Requirement: A\n", 9, "never closes"),
        (b"<!--\n## REMOVED Requirements\n### Requirement: A\n-->\n", 11, "HTML comment"),
        (b"## RENAMED Requirements\n- From: `### Requirement: A`\n", 10, "skip a rename"),
        (b"## REMOVED Requirements\n- `### requirement: A`\n", 10, "skip a removal"),
        (b"## RENAMED Requirements\n- FROM: `### Requirement: A`\n", 10, "no TO"),
        (b"## REMOVED Requirements\n### Requirement: B\n", 10, "ADDED on line 3"),
        (b"### Afterthoughts\nNone.\n", 9, "reads as a requirement"),
        (b"### Scenario: Late\n- **WHEN** it is late\n", 9, "too shallow"),
        (b"<<<<<<< HEAD\n=======\n>>>>>>> main\n", 9, "conflict marker"),
        (b"caf\xe9\n", 9, "UTF-8"),
        (b"\0", 1, "binary"),
        pytest.param(b"x" * SIZE_LIMIT, 1, "limit", id="too-large"),
        pytest.param(b"\n" * 250_000, 1, "limit", id="too-many-lines"),
    ],
)
def test_a_faulty_delta_is_refused_at_its_line(write, tail, line, cause):
    delta = write.change(added=[write.requirement("B")])[DELTA] + tail
    [error] = merge("c", {DELTA: delta}, write.specs(write.requirement("A"))).errors
    assert (error.file, error.line) == (DELTA_FILE, line)
    assert cause in error.message


def test_a_fence_left_open_may_not_swallow_the_next_requirement(write):
    a, b = write.requirement("A"), write.requirement("B")
    assert places(merge("c", write.change(modified=[a + "\n```"]), write.specs(a, b)).errors) == [(DELTA_FILE, 9)]


def test_a_fault_of_the_main_spec_is_placed_there(write):
    specs = write.specs(write.requirement("A"), "### Requirement: Bare\nIt SHALL be.")
    merged = merge("c", write.change(removed=["A"]), specs)
    assert places(merged.errors) == [("openspec/specs/loans/spec.md", 15)]


@pytest.mark.parametrize("path", ["specs/spec.md", "specs/loans.md", "specs/loans/more.md"])
def test_a_delta_in_the_wrong_place_is_refused(write, path):
    assert places(merge("c", {path: write.change(removed=["A"])[DELTA]}, {}).errors) == [
        (f"openspec/changes/c/{path}", 1)
    ]


def test_only_deltas_name_the_specs_to_read():
    paths = ["tasks.md", "specs/spec.md", "specs/a/b/spec.md", "specs/.old/spec.md", "specs/a/notes.md"]
    assert touched_specs(paths) == ["a/b/spec.md"]


def test_removing_the_last_requirement_needs_the_retire_switch(write):
    specs, change = write.specs(write.requirement("A")), write.change(removed=["A"])
    assert "retire_capabilities" in merge("c", change, specs).errors[0].fix
    assert merge("c", change | RETIRE, specs).specs == {SPEC: None}


def test_retiring_never_deletes_notes(write):
    specs = write.specs(write.requirement("A"), "Ask the archivist first.")
    assert places(merge("c", write.change(removed=["A"]) | RETIRE, specs).errors) == [(f"openspec/specs/{SPEC}", 15)]


def test_an_undeclared_loss_of_a_scenario_says_how_to_declare_it(write):
    change = write.change(modified=[write.requirement("A", New="x")])
    [error] = merge("c", change, write.specs(write.requirement("A", Old="x"))).errors
    assert 'scenarios: [{rename: "Old", to: "New"}]' in error.fix
    assert '{drop: "Old", why:' in error.fix


def test_declared_renames_and_drops_are_merged(write):
    block = write.requirement("A", New="x")
    edits = [ScenarioEdit("Old", "New"), ScenarioEdit("Spare", None, "A")]
    merged = merge(
        "c", write.change(modified=[block]), write.specs(write.requirement("A", Old="x", Spare="y")), edits=edits
    )
    assert merged.specs == write.specs(block)
    assert (names(merged.changed), names(merged.dropped)) == ([], [("A", "Spare")])
    assert [names(pair) for pair in merged.renamed] == [[("A", "Old"), ("A", "New")]]


def test_a_scenario_may_take_the_name_of_a_dropped_one(write):
    change, specs = (
        write.change(modified=[write.requirement("A", Two="x")]),
        write.specs(write.requirement("A", One="x", Two="y")),
    )
    merged = merge("c", change, specs, edits=[ScenarioEdit("One", "Two"), ScenarioEdit("Two", None)])
    assert (merged.errors, merged.changed, names(merged.dropped)) == ([], [], [("A", "Two")])


@pytest.mark.parametrize("edit", [ScenarioEdit("Old", "Typo"), ScenarioEdit("Old", "New", "B")])
def test_an_edit_that_matches_nothing_is_an_error(write, edit):
    change = write.change(modified=[write.requirement("A", New="x")]) | {"claims.yaml": b"scenarios:\n- rename: Old\n"}
    merged = merge("c", change, write.specs(write.requirement("A", Old="x")), edits=[edit])
    assert places(merged.errors) == [("openspec/changes/c/claims.yaml", 2), (DELTA_FILE, 3)]
