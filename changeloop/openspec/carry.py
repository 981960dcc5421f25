"""Restate a delta, written against the base, so that it says the same thing against a target that has moved."""

from collections.abc import Sequence
from typing import NamedTuple

from changeloop.errors import Problem
from changeloop.openspec.apply import apply_delta
from changeloop.openspec.blocks import Block, alike, parts
from changeloop.openspec.delta import Delta, Rename
from changeloop.openspec.lineage import Edits, declared_lineage, edits_for, guess_lineage
from changeloop.openspec.text import marked
from changeloop.openspec.threeway import blend_requirement

CONFLICT_FIX = "Run `cl change sync`, then settle the part between the conflict markers in this file."


class Carried(NamedTuple):
    delta: Delta
    rewrites: dict[int, str]  # from the line of an operation to its new text, which may contain conflict markers
    conflicts: list[Problem]


Versions = tuple[Block | None, Block | None]  # the requirement that an operation concerns, in the base and the target


def carry(delta: Delta, base: Sequence[Block], target: Sequence[Block], edits: Edits) -> Carried:
    on_base = apply_delta(delta, base)
    lineage = guess_lineage(base, target)
    versions: dict[int, Versions] = {}
    for line, index in on_base.subjects.items():
        if index < len(base):
            versions[line] = base[index], target[lineage[index]] if index in lineage else None
    carrier = _Carrier(delta, versions, {block.name: block for block in target})
    for rename in delta.renamed:
        carrier.rename(rename)
    for block in delta.removed:
        carrier.remove(block)
    modified = [carrier.modify(block, edits) for block in delta.modified]
    restated = delta._replace(modified=modified, added=[carrier.add(block) for block in delta.added])
    # An operation that applies to the base and fails on the target needs a name that the target has taken.
    reported = {problem.line for problem in (*on_base.errors, *carrier.conflicts)}
    operations = {operation.line: operation for operation in restated.operations}
    for problem in apply_delta(restated, target).errors:
        if problem.line and problem.line not in reported:
            carrier.clash(operations[problem.line], f"on the target, {problem.message}")
    return Carried(restated, carrier.rewrites, carrier.conflicts)


def _fate(base: Block, target: Block | None) -> str:
    """What the target did to a requirement."""
    if not target:
        return "removed it"
    return "changed it" if target.name == base.name else f'renamed it "{target.name}"'


class _Carrier:
    def __init__(self, delta: Delta, versions: dict[int, Versions], target: dict[str, Block]) -> None:
        self.file = delta.file
        self.versions = versions
        self.target = target
        # Shown as the target's side of a conflict, since adding what is already there changes nothing.
        self.rivals = {block.line: target[block.name].text for block in delta.added if block.name in target}
        self.rewrites: dict[int, str] = {}
        self.conflicts: list[Problem] = []

    def rename(self, rename: Rename) -> None:
        base, target = self._versions(rename)
        if base and (not target or target.name not in (base.name, rename.new)):
            self.clash(rename, f'this change renames "{rename.old}", and the target {_fate(base, target)}')

    def remove(self, block: Block) -> None:
        base, target = self._versions(block)
        if base and target and not alike(base, target):
            self.clash(block, f'this change removes "{block.name}", and the target {_fate(base, target)}')
        elif not target and block.name in self.target:
            self.clash(block, f'this change removes "{block.name}", and the target has a new requirement of that name')

    def modify(self, block: Block, edits: Edits) -> Block:
        base, target = self._versions(block)
        if not base or alike(base, target):
            return block
        if not target:
            self.clash(block, f'this change modifies "{block.name}", and the target removed it')
            return block
        if block.name != base.name:
            # A clash of names is settled under RENAMED.
            target = Block(base.name, target.line, f"{base.heading}\n{target.body}")
        scenarios = declared_lineage(parts(base)[1], parts(block)[1], edits_for(edits, base, block))
        merged, clashes = blend_requirement(base, block, target, scenarios.lineage)
        if clashes:
            message = f'requirement "{block.name}": this change and the target both changed {", ".join(clashes)}'
            self.conflicts.append(Problem(self.file, block.line, message, CONFLICT_FIX))
        return self._rewrite(block, merged)

    def add(self, block: Block) -> Block:
        base, target = self._versions(block)
        namesake = self.target.get(block.name)
        if namesake and alike(block, namesake):
            return self._rewrite(block, namesake._replace(line=block.line))
        if base:
            self.clash(block, f'this change repeats "{block.name}", and the target {_fate(base, target)}')
        return block

    def clash(self, operation: Block | Rename, message: str) -> None:
        self.rewrites[operation.line] = marked(operation.text, self.rivals.get(operation.line, ""))
        self.conflicts.append(Problem(self.file, operation.line, message, CONFLICT_FIX))

    def _versions(self, operation: Block | Rename) -> Versions:
        return self.versions.get(operation.line, (None, None))

    def _rewrite(self, block: Block, restated: Block) -> Block:
        if restated.text != block.text:
            self.rewrites[block.line] = restated.text
        return restated
