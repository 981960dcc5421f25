"""Seeded properties of the parser and the merge."""

from hypothesis import given, settings
from hypothesis import strategies as st

from changeloop.openspec import outline
from changeloop.openspec.merge import merge
from changeloop.openspec.rebase import rebase, revert
from changeloop.openspec.validate import validate_change, validate_spec

SPEC = "loans/spec.md"
NAMES = "ABCD"
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)

ACTIONS = ["keep", "reword", "edit scenario", "add scenario", "remove", "rename", "add"]
plans = st.fixed_dictionaries(dict.fromkeys(NAMES, st.sampled_from(ACTIONS)))
fragments = st.sampled_from(
    [
        *(f"## {word} Requirements".encode() for word in ("ADDED", "MODIFIED", "REMOVED", "RENAMED")),
        *(b"## Requirements", b"## Purpose", b"### Requirement: A", b"### Requirement: B", b"#### Scenario: S"),
        *(b"FROM: ### Requirement: A", b"TO: ### Requirement: B", b"It SHALL.", b"- [x] 1.1", b"```", b"<!--", b"-->"),
        *(b"", b"\r", b"skip_specs: true", b"\xef\xbb\xbf", b"<<<<<<< x"),
    ]
)
documents = st.lists(fragments, max_size=14).map(b"\n".join) | st.binary(max_size=20)


def original(write, name):
    return write.requirement(name, f"It SHALL do {name}.", One=f"{name} holds")


def base_of(write):
    return write.specs(*(original(write, name) for name in f"{NAMES}K"))


def change_of(write, plan, author):
    operations = {
        "added": [write.requirement(author, f"It SHALL {author}.")],
        "modified": [],
        "removed": [],
        "renamed": [],
    }
    for name, action in plan.items():
        block = original(write, name)
        choices = {
            "reword": ("modified", block.replace("do", f"let {author} do")),
            "edit scenario": ("modified", block.replace("holds", f"holds for {author}")),
            "add scenario": ("modified", f"{block}\n\n#### Scenario: By {author}\n- **THEN** {author} sees it"),
            "remove": ("removed", name),
            "rename": ("renamed", (name, f"{name} of {author}")),
            "add": ("added", write.requirement(f"{name}2", f"It SHALL serve {author} with {name}.")),
        }
        if action in choices:
            operations[choices[action][0]].append(choices[action][1])
    return write.change(**operations)


def independent(one, other):
    if "remove" in (one, other):
        return {one, other} <= {"remove", "keep", "add"}
    return one != other or one in ("keep", "add scenario")


def in_any_order(specs):
    blocks = specs[SPEC].strip().split(b"\n\n### ")
    return sorted(sorted(block.split(b"\n\n")) for block in blocks)


@seeded
@given(plan=plans, notes=st.text("ab *`#-|\t\u00e9\u2028", max_size=12))
def test_untouched_requirements_keep_their_text(write, plan, notes):
    blocks = {name: original(write, name) + (f"\nSee {notes}." if plan[name] == "keep" else "") for name in NAMES}
    merged = merge("c", change_of(write, plan, "Ann"), write.specs(*blocks.values()))
    for name in NAMES:
        assert plan[name] != "keep" or f"\n{blocks[name]}\n".encode() in merged.specs[SPEC]


@seeded
@given(first=plans, second=plans)
def test_independent_changes_commute(write, first, second):
    second = {name: action if independent(first[name], action) else "keep" for name, action in second.items()}
    base, ann, bob = base_of(write), change_of(write, first, "Ann"), change_of(write, second, "Bob")
    one_way = merge("bob", bob, merge("ann", ann, base).specs, base=base)
    other_way = merge("ann", ann, merge("bob", bob, base).specs, base=base)
    assert one_way.conflicts == other_way.conflicts == []
    assert in_any_order(one_way.specs) == in_any_order(other_way.specs)


@seeded
@given(first=plans, second=plans)
def test_a_sync_does_not_change_what_lands(write, first, second):
    base, change = base_of(write), change_of(write, second, "Bob")
    target = merge("ann", change_of(write, first, "Ann"), base).specs
    direct, rebased = merge("bob", change, target, base=base), rebase("bob", change, base, target)
    assert bool(direct.conflicts) == (not all(independent(first[name], second[name]) for name in NAMES))
    assert len(rebased.conflicts) == len(direct.conflicts)
    assert merge("bob", change | rebased.files, target).specs == direct.specs


@seeded
@given(first=plans, second=plans)
def test_reverting_the_earlier_of_two_changes_leaves_the_later(write, first, second):
    second = {
        name: "keep" if first[name] == "remove" or not independent(first[name], action) else action
        for name, action in second.items()
    }
    base, bob = base_of(write), change_of(write, second, "Bob")
    after = merge("ann", change_of(write, first, "Ann"), base).specs
    reverted = revert(base, after, merge("bob", bob, after, base=base).specs)
    assert reverted.conflicts == []
    assert in_any_order(reverted.specs) == in_any_order(merge("bob", bob, base).specs)


@seeded
@given(plan=plans, ending=st.sampled_from([b"\r\n", b"\r"]))
def test_a_bom_and_line_endings_in_a_delta_change_nothing(write, plan, ending):
    change = change_of(write, plan, "Ann")
    foreign = {path: b"\xef\xbb\xbf" + content.replace(b"\n", ending) for path, content in change.items()}
    assert merge("c", foreign, base_of(write)) == merge("c", change, base_of(write))


@seeded
@given(delta=documents, base=documents, target=documents, other=documents)
def test_the_parser_always_answers(delta, base, target, other):
    change = {f"specs/{SPEC}": delta, "tasks.md": other, ".openspec.yaml": other}
    problems = [
        *validate_change("c", change, {SPEC: target}, base={SPEC: base}).errors,
        *validate_spec(SPEC, base).errors,
        *rebase("c", change, {SPEC: base}, {SPEC: target}).conflicts,
        *revert({SPEC: other}, {SPEC: base}, {SPEC: target}).conflicts,
    ]
    assert all(problem.file.startswith("openspec/") and problem.line and problem.fix for problem in problems)
    assert outline.edited_requirements(base, base + b"\n") == []
    outline.delta_scenarios("c", change)
