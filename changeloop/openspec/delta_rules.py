"""What a delta must contain, whatever the spec that it applies to."""

import re
from collections.abc import Iterator

from changeloop.errors import Problem
from changeloop.openspec.blocks import Block, fold, missing_statements, requirement_name, weak_statements
from changeloop.openspec.delta import OPERATIONS, RENAME_SIDE, Delta, removed_name
from changeloop.openspec.spec_rules import SCENARIO_FIX
from changeloop.openspec.text import commented, unclosed_fence

LOOSE_RENAME = re.compile(r"[\s*_+-]*(from|to)[\s*_:`]*#+\s*requirement:", re.IGNORECASE)
LOOSE_REMOVAL = re.compile(r"\s*[-*+]\s*`?###\s*requirement:.", re.IGNORECASE)
RENAME_FIX = 'Write "- FROM: `### Requirement: OLD`" and, on the next line, "- TO: `### Requirement: NEW`".'


def delta_errors(delta: Delta) -> Iterator[Problem]:
    if not delta.operations:
        fix = 'Put "### Requirement: NAME" under "## ADDED Requirements" (or MODIFIED, REMOVED), or delete the file.'
        yield Problem(delta.file, 1, "the delta adds, modifies, removes and renames nothing", fix)
    yield from hidden_by_fence(delta)
    yield from _commented_out(delta)
    yield from _misspelt(delta)
    yield from _unpaired(delta)
    yield from _repeated(delta)
    yield from _contradictory(delta)
    written = [*delta.added, *delta.modified]
    yield from missing_statements(delta.file, written)
    for block in written:
        if not _has_steps(block):
            message = f'requirement "{block.name}" has no scenario with steps'
            yield Problem(delta.file, block.line, message, SCENARIO_FIX)


def delta_warnings(delta: Delta) -> Iterator[Problem]:
    yield from weak_statements(delta.file, [*delta.added, *delta.modified])
    for line in delta.under(None):
        if (name := requirement_name(line)) is not None:
            message = f'requirement "{name}" is ignored, since it is in no delta section'
            fix = 'Move it under "## ADDED Requirements", or MODIFIED, or REMOVED.'
            yield Problem(delta.file, line.number, message, fix)


def _has_steps(requirement: Block) -> bool:
    in_scenario = False
    for line in requirement.lines[1:]:
        if 0 < line.level <= 4:
            in_scenario = line.level == 4
        elif in_scenario and line.text.strip():
            return True
    return False


def hidden_by_fence(delta: Delta) -> Iterator[Problem]:
    if (opened := unclosed_fence(delta.lines)) is None:
        return
    for line in delta.lines[opened:]:
        bare = line._replace(fenced=False)
        if requirement_name(bare) is not None or (bare.level == 2 and bare.title.lower() in OPERATIONS):
            message = f"this code fence never closes, so it hides the heading on line {line.number}"
            yield Problem(delta.file, opened, message, "Close the fence, or delete it.")
            return


def _commented_out(delta: Delta) -> Iterator[Problem]:
    hidden = {line.number for line in commented(delta.lines)}
    for operation in delta.operations:
        if operation.line in hidden:
            message = "this requirement is inside an HTML comment, where OpenSpec still applies it"
            yield Problem(delta.file, operation.line, message, "Delete it, or take it out of the comment.")


def _misspelt(delta: Delta) -> Iterator[Problem]:
    for line in delta.under("RENAMED"):
        if LOOSE_RENAME.match(line.text) and not RENAME_SIDE.match(line.text):
            yield Problem(delta.file, line.number, "OpenSpec would skip a rename that is spelt this way", RENAME_FIX)
    for line in delta.under("REMOVED"):
        if LOOSE_REMOVAL.match(line.text) and removed_name(line) is None:
            fix = 'Write "- `### Requirement: NAME`", with a capital R.'
            yield Problem(delta.file, line.number, "OpenSpec would skip a removal that is spelt this way", fix)


def _unpaired(delta: Delta) -> Iterator[Problem]:
    paired = {rename.line + offset for rename in delta.renamed for offset in (0, rename.text.count("\n"))}
    for line in delta.under("RENAMED"):
        if (side := RENAME_SIDE.match(line.text)) and line.number not in paired:
            message = "this FROM has no TO after it" if side[1] == "FROM" else "this TO has no FROM before it"
            yield Problem(delta.file, line.number, message, RENAME_FIX)


def _repeated(delta: Delta) -> Iterator[Problem]:
    """A name may appear once under ADDED, MODIFIED and REMOVED together, and once on each side of a rename."""
    operations = {"ADDED": delta.added, "MODIFIED": delta.modified, "REMOVED": delta.removed}
    groups = [
        [(block.line, block.name, word) for word, blocks in operations.items() for block in blocks],
        [(rename.line, rename.old, "a FROM") for rename in delta.renamed],
        [(rename.line, rename.new, "a TO") for rename in delta.renamed],
    ]
    for mentions in groups:
        first: dict[str, str] = {}
        for line, name, word in sorted(mentions):
            if name in first:
                fix = "Keep one of the two. To replace a requirement, list it under MODIFIED alone."
                yield Problem(delta.file, line, f'requirement "{name}" is {word} here and {first[name]}', fix)
            first.setdefault(name, f"{word} on line {line}")


def _contradictory(delta: Delta) -> Iterator[Problem]:
    modified = {block.name: block.line for block in delta.modified}
    added = {block.name: block.line for block in delta.added}
    removed = {fold(block.name): block.line for block in delta.removed}
    for old, new, _, _ in delta.renamed:
        if old in modified:
            message = f'MODIFIED uses the old name of "{old}", which is renamed'
            yield Problem(delta.file, modified[old], message, f'Head it "### Requirement: {new}".')
        if new in added:
            message = f'requirement "{new}" is ADDED, and is also the new name of "{old}"'
            yield Problem(delta.file, added[new], message, "Move it under MODIFIED, or give it another name.")
        if fold(old) in removed:
            message = f'requirement "{old}" is both REMOVED and RENAMED'
            yield Problem(delta.file, removed[fold(old)], message, "Keep one of the two.")
