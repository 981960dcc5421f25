"""A delta's operations on one list of requirements, in OpenSpec's order: rename, remove, modify, add."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from changeloop.errors import Problem
from changeloop.openspec.blocks import Block, fold
from changeloop.openspec.delta import Delta, Rename


class Applied(NamedTuple):
    results: list[Block | None]  # one for each requirement that was given (None if removed), then the added ones
    subjects: dict[int, int]  # from the line of an operation to the index of the result that it concerns
    errors: list[Problem]
    notes: list[Problem]

    @property
    def requirements(self) -> list[Block]:
        return [block for block in self.results if block]


def apply_delta(delta: Delta, requirements: Sequence[Block]) -> Applied:
    editor = _Editor(delta.file, requirements)
    for rename in delta.renamed:
        editor.rename(rename)
    for block in delta.removed:
        editor.remove(block)
    for block in delta.modified:
        editor.modify(block)
    for block in delta.added:
        editor.add(block)
    return editor.applied


class _Editor:
    """Requirements indexed by exact and by folded name, so that each operation takes constant time."""

    def __init__(self, file: str, requirements: Sequence[Block]) -> None:
        self.file = file
        self.applied = Applied(list(requirements), {}, [], [])
        self.named: dict[str, tuple[int, Block]] = {}
        self.spellings: defaultdict[str, set[str]] = defaultdict(set)
        for index, block in enumerate(requirements):
            self._put(index, block)

    def rename(self, rename: Rename) -> None:
        old, new, line, _ = rename
        if old not in self.named:
            # With the new name there and the old one gone, the rename was made before.
            if new not in self.named or self._similar(old, besides=new) is not None:
                self._missing("RENAMED", old, line, "Use the name that the spec has.")
        elif new in self.named or self._similar(new, besides=old) is not None:
            taken = new if new in self.named else self._similar(new, besides=old)
            self._refuse(line, f'"{old}" cannot be RENAMED to "{new}": the spec has "{taken}"', "Choose another name.")
        else:
            index, block = self._take(old, line)
            self._put(index, Block(new, block.line, f"### Requirement: {new}\n{block.body}".rstrip()))

    def remove(self, block: Block) -> None:
        if block.name in self.named:
            self._take(block.name, block.line)
        elif self._similar(block.name) is not None:
            self._missing("REMOVED", block.name, block.line, "")
        else:
            message = f'REMOVED requirement "{block.name}" is not in the spec'
            self.applied.notes.append(Problem(self.file, block.line, message, "Check the name, or delete the entry."))

    def modify(self, block: Block) -> None:
        if block.name in self.named:
            self._put(self._take(block.name, block.line)[0], block)
        else:
            self._missing("MODIFIED", block.name, block.line, "Use the name that the spec has, or move it under ADDED.")

    def add(self, block: Block) -> None:
        if block.name in self.named:
            index, present = self.named[block.name]
            if present.text == block.text:
                self.applied.subjects[block.line] = index
            else:
                message = f'ADDED requirement "{block.name}" is already in the spec, with other text'
                self._refuse(block.line, message, "Move it under MODIFIED, or give it another name.")
        elif (similar := self._similar(block.name)) is not None:
            message = f'ADDED requirement "{block.name}" differs from "{similar}" only in case or spacing'
            self._refuse(block.line, message, f'Move it under MODIFIED as "{similar}", or give it another name.')
        else:
            self.applied.subjects[block.line] = len(self.applied.results)
            self.applied.results.append(block)
            self._put(len(self.applied.results) - 1, block)

    def _put(self, index: int, block: Block) -> None:
        self.applied.results[index] = block
        self.named[block.name] = index, block
        self.spellings[fold(block.name)].add(block.name)

    def _take(self, name: str, line: int) -> tuple[int, Block]:
        index, block = self.named.pop(name)
        self.spellings[fold(name)].discard(name)
        self.applied.results[index] = None
        self.applied.subjects[line] = index
        return index, block

    def _similar(self, name: str, besides: str | None = None) -> str | None:
        return min((other for other in self.spellings[fold(name)] if other != besides), default=None)

    def _missing(self, operation: str, name: str, line: int, fix: str) -> None:
        if (similar := self._similar(name)) is not None:
            fix = f'Spell it as the spec does: "{similar}".'
        self._refuse(line, f'{operation} requirement "{name}" is not in the spec', fix)

    def _refuse(self, line: int, message: str, fix: str) -> None:
        self.applied.errors.append(Problem(self.file, line, message, fix))
