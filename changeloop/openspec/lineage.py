"""Which block of a newer list continues which block of an older one."""

from collections import defaultdict, deque
from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from typing import NamedTuple

from changeloop.openspec.blocks import Block, parts

Lineage = dict[int, int]  # from an index in the older list to an index in the newer
Trait = Callable[[Block], Hashable]


class ScenarioEdit(NamedTuple):
    """A declared rename of a scenario, or with `to=None` a declared drop."""

    scenario: str
    to: str | None
    requirement: str | None = None


Edits = Sequence[ScenarioEdit]


def guess_lineage(old: Sequence[Block], new: Sequence[Block]) -> Lineage:
    """By name, except that a renamed block is known by text that it alone has."""
    lineage: Lineage = {}
    _link(lineage, old, new, _name_and_wording)
    _link(lineage, old, new, lambda block: block.wording, unique=True)
    _link(lineage, old, new, lambda block: block.name)
    _link(lineage, old, new, lambda block: parts(block)[0].wording, unique=True)
    _link(lineage, old, new, lambda block: tuple(map(_name_and_wording, parts(block)[1])), unique=True)
    return lineage


class Declared(NamedTuple):
    lineage: Lineage
    used: list[ScenarioEdit]
    lost: list[Block]  # gone, with no edit that says so


def edits_for(edits: Iterable[ScenarioEdit], before: Block, after: Block) -> list[ScenarioEdit]:
    return [edit for edit in edits if edit.requirement in (None, before.name, after.name)]


def declared_lineage(old: Sequence[Block], new: Sequence[Block], edits: Edits) -> Declared:
    """Scenarios by name, and by the edits where a name is gone."""
    declared = Declared({}, [], [])
    _link(declared.lineage, old, new, _name_and_wording)
    _link(declared.lineage, old, new, lambda block: block.name)
    fresh = _grouped(new, set(declared.lineage.values()), lambda block: block.name)
    # A rename may take over the name of a scenario that another edit renames or drops.
    edited = {edit.scenario for edit in edits}
    owners = {old[index].name: index for index in declared.lineage if old[index].name in edited}
    gone = deque(index for index in range(len(old)) if index not in declared.lineage)
    while gone:
        index = gone.popleft()
        own = (edit for edit in edits if edit.scenario == old[index].name and edit.to != edit.scenario)
        edit = next((edit for edit in own if edit.to is None or fresh.get(edit.to) or edit.to in owners), None)
        if edit is None:
            declared.lost.append(old[index])
            continue
        declared.used.append(edit)
        if fresh.get(edit.to):
            declared.lineage[index] = fresh[edit.to].pop(0)
        elif edit.to is not None:
            gone.append(owners.pop(edit.to))
            declared.lineage[index] = declared.lineage.pop(gone[-1])
    return declared


def _name_and_wording(block: Block) -> tuple[str, str]:
    return block.name, block.wording


def _link(lineage: Lineage, old: Sequence[Block], new: Sequence[Block], trait: Trait, *, unique: bool = False) -> None:
    """Pair the blocks that are still unpaired and share a trait."""
    candidates = _grouped(new, set(lineage.values()), trait)
    for shared, earlier in _grouped(old, lineage, trait).items():
        later = candidates.get(shared, [])
        if not unique or (shared and len(earlier) == len(later) == 1):
            lineage.update(zip(earlier, later, strict=False))


def _grouped(blocks: Sequence[Block], paired: Container[int], trait: Trait) -> dict[Hashable, list[int]]:
    groups = defaultdict(list)
    for index, block in enumerate(blocks):
        if index not in paired:
            groups[trait(block)].append(index)
    return groups
