"""Move a change through history: its deltas on to a new base, or its landed edits back out of the specs."""

from collections.abc import Mapping
from typing import NamedTuple

from changeloop.errors import Problem
from changeloop.openspec.carry import carry
from changeloop.openspec.delta import Delta, parse_delta
from changeloop.openspec.delta_rules import hidden_by_fence
from changeloop.openspec.folder import Files, change_file, touched_specs
from changeloop.openspec.lineage import Edits
from changeloop.openspec.spec import Spec, parse_spec, render, requirements_in, spec_file
from changeloop.openspec.text import decode, encode, scan, unreadable
from changeloop.openspec.threeway import blend_lists, blend_requirement, blend_text

SETTLE_FIX = "Keep the wording that should stand, delete the conflict markers, and run `cl change sync` again."
REVERT_FIX = "Revert the later change first, or write a new change that says what the spec should be."


class Rebased(NamedTuple):
    files: dict[str, bytes | None]
    conflicts: list[Problem]


class Reverted(NamedTuple):
    specs: dict[str, bytes | None]  # a file with a conflict is left out
    conflicts: list[Problem]


def rebase(change_id: str, change: Files, base: Files, target: Files, *, edits: Edits = ()) -> Rebased:
    """Rewrite the deltas so that they say against `target` what they said against `base`."""
    rebased = Rebased({}, [])
    for path in touched_specs(change):
        file, content = change_file(change_id, f"specs/{path}"), change[f"specs/{path}"]
        # A delta that cannot be read cannot be carried, and left as it is would undo what the target did.
        if problems := unreadable(file, content):
            rebased.conflicts.extend(problems)
        elif base.get(path) != target.get(path):
            delta = parse_delta(path, file, content)
            rebased.conflicts.extend([*hidden_by_fence(delta), *unreadable(spec_file(path), target.get(path, b""))])
            carried = carry(delta, requirements_in(base.get(path)), requirements_in(target.get(path)), edits)
            text, moved = _rewritten(delta, carried.rewrites)
            if carried.rewrites:
                rebased.files[f"specs/{path}"] = encode(text, like=content)
            conflicts = sorted(carried.conflicts, key=lambda each: each.line or 0)
            rebased.conflicts.extend(each._replace(line=moved[each.line], fix=SETTLE_FIX) for each in conflicts)
    return rebased


def _rewritten(delta: Delta, rewrites: Mapping[int, str]) -> tuple[str, dict[int | None, int]]:
    """The delta's text with some operations replaced, and the line on which each operation now starts."""
    lines: list[str] = []
    moved: dict[int | None, int] = {}
    done = 0
    for operation in sorted(delta.operations, key=lambda each: each.line):
        lines += [line.text for line in delta.lines[done : operation.line - 1]]
        moved[operation.line] = len(lines) + 1
        done = operation.line - 1
        if operation.line in rewrites:
            lines += rewrites[operation.line].split("\n")
            done += operation.text.count("\n") + 1
    return "\n".join([*lines, *(line.text for line in delta.lines[done:])]), moved


def revert(before: Files, after: Files, current: Files) -> Reverted:
    """Take the edits from `before` to `after` back out of `current`, and keep what changed since."""
    reverted = Reverted({}, [])
    for path in sorted({*before, *after}):
        old, landed, now = before.get(path), after.get(path), current.get(path)
        if old in (landed, now):
            continue
        content, conflicts = (old, []) if now == landed else _revert_spec(spec_file(path), old, landed, now)
        reverted.conflicts.extend(conflicts)
        if content != now and not conflicts:
            reverted.specs[path] = content
    return reverted


def _revert_spec(
    file: str, before: bytes | None, after: bytes | None, current: bytes | None
) -> tuple[bytes | None, list[Problem]]:
    if not file.endswith("/spec.md"):
        return current, [Problem(file, 1, "the file has changed since", REVERT_FIX)]
    if problems := [problem for each in (before, after, current) for problem in unreadable(file, each or b"")]:
        return current, problems[:1]
    old, landed, now = (parse_spec(scan(decode(each or b""))) for each in (before, after, current))
    blends = blend_lists(landed.requirements, old.requirements, now.requirements, blend_requirement)
    lines = {block.name: block.line for block in now.requirements}
    conflicts = []
    for name in (block.name for block, clashes in blends if clashes):
        conflicts.append(Problem(file, lines.get(name, 1), f'requirement "{name}" has changed since', REVERT_FIX))
    frame = now if current else old
    if before and after and current:
        frame, is_clean = _frame(landed, old, now)
        if not is_clean:
            conflicts.append(Problem(file, 1, "the text around the requirements has changed since", REVERT_FIX))
    if not blends and before and current:
        conflicts.append(Problem(file, 1, "the spec would be left with no requirement", REVERT_FIX))
    spec = frame._replace(requirements=[each.block for each in blends])
    return encode(render(spec), like=current or before) if blends else None, conflicts


def _frame(base: Spec, ours: Spec, theirs: Spec) -> tuple[Spec, bool]:
    """The merge of all that is not a requirement, and whether it is free of conflicts."""
    head, is_head_clean = blend_text(base.head, ours.head, theirs.head)
    preamble, is_preamble_clean = blend_text(base.preamble, ours.preamble, theirs.preamble)
    tail, is_tail_clean = blend_text(base.tail, ours.tail, theirs.tail)
    is_clean = is_head_clean and is_preamble_clean and is_tail_clean
    return theirs._replace(head=head, preamble=preamble, tail=tail), is_clean
