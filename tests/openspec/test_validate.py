"""Verdicts on changes and main specs, and the outlines that other layers read."""

import pytest

from changeloop.openspec import outline
from changeloop.openspec.validate import validate_change, validate_spec

SPEC = "loans/spec.md"


def test_a_change_needs_deltas_unless_excused():
    assert validate_change("c", {}, {}).errors
    assert not validate_change("c", {}, {}, require_deltas=False).errors
    assert not validate_change("c", {".openspec.yaml": b"schema: spec-driven\nskip_specs: true\n"}, {}).errors


@pytest.mark.parametrize(
    ("metadata", "line"),
    [
        (b"schema: spec-driven\nskip_specs: yes\n", 2),
        (b"schema: spec-driven\nskip_specs: 'true'\n", 2),
        (b"schema: spec-driven\nskip_specs: true\ncreated: Monday\n", 3),
        (b"schema: spec-driven\nskip_specs: true\nskip_specs: true\n", 3),
        (b"skip_specs: true\n", 1),
        (b"skip_specs: true\ngoal: a: b\n", 2),
    ],
)
def test_skip_specs_counts_only_in_sound_metadata(metadata, line):
    [error] = validate_change("c", {".openspec.yaml": metadata}, {}).errors
    assert (error.file, error.line) == ("openspec/changes/c/.openspec.yaml", line)


def test_what_would_not_merge_is_not_valid(write):
    base, ours, theirs = (write.requirement("A", f"It SHALL {word}.") for word in "xyz")
    assert validate_change("c", write.change(modified=[ours]), {}).errors
    assert validate_change("c", write.change(modified=[ours]), write.specs(theirs), base=write.specs(base)).errors


def test_text_without_shall_or_must_only_warns(write):
    verdict = validate_change("c", write.change(added=[write.requirement("A", "It shall lend.")]), {})
    assert (verdict.errors, [warning.line for warning in verdict.warnings]) == ([], [3])


@pytest.mark.parametrize(
    ("tasks", "lines"),
    [
        (b"## 1. Desk\n- [x] 1.1 Build\n- [ ] 1.2 Paint\n", []),
        (b"## 1. Desk\n- [x] 1.1 Build\n- [ ] 1.1 Paint\n- [ ] 2.1 Open\n", [3, 4]),
        (b"# Tasks\n- Build\n- Paint\n", [2]),
    ],
)
def test_task_warnings(tasks, lines):
    assert [warning.line for warning in validate_change("c", {"tasks.md": tasks}, {}).warnings] == lines


def test_a_sound_spec_is_valid(write):
    assert validate_spec(SPEC, write.specs(write.requirement("A"))[SPEC]) == ([], [])


def test_all_faults_of_a_spec_come_in_order(write):
    a = write.requirement("A")
    content = write.specs(a, a, "## ADDED Requirements", write.requirement("B"))[SPEC].replace(b"Purpose", b"About")
    assert [error.line for error in validate_spec(SPEC, content).errors] == [1, 15, 22, 24]


@pytest.mark.parametrize(("purpose", "cause"), [("TODO: " + "later " * 20, "placeholder"), ("Loans.", "under 50")])
def test_a_thin_purpose_warns(write, purpose, cause):
    content = f"## Purpose\n{purpose}\n## Requirements\n{write.requirement('A')}".encode()
    assert cause in validate_spec(SPEC, content).warnings[0].message


def test_outline_of_a_spec(write):
    content = write.specs(write.requirement("A ##", One="x"))[SPEC]
    assert outline.requirement_names(content) == ["A"]
    assert outline.scenarios(SPEC, content) == [("loans", "A", "One", "openspec/specs/loans/spec.md", 11)]


def test_outline_of_an_invalid_delta(write):
    change = write.change(modified=[write.requirement("A", "", One="x")], added=["### Requirement: Bare"])
    assert [scenario.name for scenario in outline.delta_scenarios("c", change)] == ["One"]


def test_only_edits_to_requirements_count_as_direct_edits(write):
    a, b, c = (write.requirement(name) for name in "ABC")
    old = write.specs(a, b)[SPEC]
    assert outline.edited_requirements(old, old.replace(b"\n", b"\r\n").replace(b"hands out", b"issues")) == []
    assert outline.edited_requirements(old, write.specs(a + " twice", c)[SPEC]) == ["A", "B", "C"]
    assert outline.edited_requirements(None, old) == ["A", "B"]


def test_clearing_ticks_touches_nothing_else():
    ticked = b"\xef\xbb\xbf- [x] a\r\n  1. [X] b [x]\n- [x](link) \xff\n* [~] c"
    assert outline.without_ticks(ticked) == b"\xef\xbb\xbf- [ ] a\r\n  1. [ ] b [x]\n- [x](link) \xff\n* [ ] c"
