"""Three-way merges of text, of one requirement, and of a list of blocks. Lines are merged by git."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from changeloop.git.process import Git
from changeloop.openspec.blocks import Block, alike, parts
from changeloop.openspec.lineage import Lineage, guess_lineage
from changeloop.openspec.text import OURS_MARKER, THEIRS_MARKER, marked, squeeze

Key = int | tuple[str, int]  # an index in the base, or the name of a new block and which of that name it is

_CONFLICT_COUNTS = range(128)  # as exit codes of `git merge-file`


class Blend(NamedTuple):
    block: Block  # with conflict markers where the sides clash
    clashes: list[str]  # the parts that both sides changed, in words


Blocks = Sequence[Block]
BlendBlock = Callable[[Block, Block, Block], Blend]


def blend_text(base: str, ours: str, theirs: str) -> tuple[str, bool]:
    """The merged text, and whether it is free of conflicts."""
    if squeeze(theirs) in (squeeze(base), squeeze(ours)):
        return ours, True
    if squeeze(ours) == squeeze(base):
        return theirs, True
    our_label, their_label = (marker.partition(" ")[2] for marker in (OURS_MARKER, THEIRS_MARKER))
    labels = ("-L", our_label, "-L", "base", "-L", their_label)
    with tempfile.TemporaryDirectory() as folder:
        sides = {"ours": ours, "base": base, "theirs": theirs}
        for name, text in sides.items():
            Path(folder, name).write_text(squeeze(text) + "\n", "utf-8")
        git = Git(Path(folder)).using("merge.conflictStyle=merge")
        merged = git.attempt("merge-file", "--stdout", *labels, *sides)
    if merged.code not in _CONFLICT_COUNTS:  # git refuses text that it takes for binary
        return marked(ours, theirs), False
    return merged.out.decode().removesuffix("\n"), merged.code == 0


def blend_block(base: Block, ours: Block, theirs: Block) -> Blend:
    """Merge the name and the body apart, so that one side may rename what the other rewords."""
    if ours.wording == base.wording or theirs.wording == base.wording:
        body, clean = (ours if theirs.wording == base.wording else theirs).body, True
    else:
        body, clean = blend_text(base.body, ours.body, theirs.body)
    named = theirs if ours.name == base.name and theirs.heading != base.heading else ours
    heading = named.heading
    if len({base.name, ours.name, theirs.name}) == 3:
        heading, clean = marked(ours.heading, theirs.heading), False
    return Blend(Block(named.name, ours.line, f"{heading}\n{body}".rstrip()), [] if clean else [base.name])


def blend_requirement(base: Block, ours: Block, theirs: Block, lineage: Lineage | None = None) -> Blend:
    """Merge the text and each scenario apart. `lineage` says which of our scenarios continue the base's."""
    if base.wording in (ours.wording, theirs.wording) or ours.wording == theirs.wording:
        whole = blend_block(base, ours, theirs)
        return Blend(whole.block, ["its name"] if whole.clashes else [])
    (base_text, old), (our_text, our_scenarios), (their_text, their_scenarios) = map(parts, (base, ours, theirs))
    opening = blend_block(base_text, our_text, their_text)
    scenarios = blend_lists(old, our_scenarios, their_scenarios, blend_block, lineage)
    clashes = ["its text"] if opening.clashes else []
    clashes += [f'scenario "{each.block.name}"' for each in scenarios if each.clashes]
    text = "\n\n".join(each.block.text for each in (opening, *scenarios))
    return Blend(opening.block._replace(text=text), clashes)


def blend_lists(
    base: Blocks, ours: Blocks, theirs: Blocks, blend: BlendBlock, lineage: Lineage | None = None
) -> list[Blend]:
    our_blocks = _keyed(ours, guess_lineage(base, ours) if lineage is None else lineage)
    their_blocks = _keyed(theirs, guess_lineage(base, theirs))
    blends = []
    for key in _order(list(our_blocks), list(their_blocks)):
        old, our, their = base[key] if isinstance(key, int) else None, our_blocks.get(key), their_blocks.get(key)
        if old and our and their:
            blends.append(Blend(their, []) if our.text == old.text else blend(old, our, their))
        elif alike(our, old) or alike(our, their):
            blends += [Blend(their, [])] if their else []
        elif alike(their, old):
            blends += [Blend(our, [])] if our else []
        elif either := our or their:
            blends.append(_clash(either, our.text if our else "", their.text if their else ""))
    return list(_marking_namesakes(blends, ours, theirs))


def _clash(block: Block, ours: str, theirs: str) -> Blend:
    return Blend(block._replace(text=marked(ours, theirs)), [block.name])


def _keyed(blocks: Blocks, lineage: Lineage) -> dict[Key, Block]:
    origins = {later: earlier for earlier, later in lineage.items()}
    seen: Counter[str] = Counter()
    keyed: dict[Key, Block] = {}
    for index, block in enumerate(blocks):
        if index in origins:
            keyed[origins[index]] = block
        else:
            seen[block.name] += 1
            keyed[block.name, seen[block.name]] = block
    return keyed


def _order(ours: list[Key], theirs: list[Key]) -> list[Key]:
    """Their order, or ours if we reordered. What only the other side has goes in above its next neighbour."""
    kept = [key for key in ours if isinstance(key, int)]
    leading, other = (theirs, ours) if kept == sorted(kept) else (ours, theirs)
    above: dict[Key, list[Key]] = {key: [] for key in leading}
    waiting: list[Key] = []
    for key in other:
        if key in above:
            above[key], waiting = waiting, []
        else:
            waiting.append(key)
    return [each for key in leading for each in (*above[key], key)] + waiting


def _marking_namesakes(blends: Sequence[Blend], ours: Blocks, theirs: Blocks) -> Iterator[Blend]:
    """Two different blocks that the sides gave one name are a conflict too."""
    allowed = Counter(block.name for block in ours) | Counter(block.name for block in theirs)
    for each in blends:
        allowed[each.block.name] -= 1
        yield each if each.clashes or allowed[each.block.name] >= 0 else _clash(each.block, each.block.text, "")
