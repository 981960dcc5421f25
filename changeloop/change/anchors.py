"""Following some lines of a file from one snapshot to another, through edits, moves and renames."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from changeloop.git import trees
from changeloop.git.process import Git

_HUNK = r"(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@"
_DIFF_FLAGS = ("-U0", "--inter-hunk-context=0", "-w", "--text", "--patience", "--no-color", "--no-ext-diff")
_LEAST_LIKENESS = 0.6
_MOST_COMPARED = 200  # lines of a hunk, and characters of a line
_MOST_FILES_SEARCHED = 100
_SHORTEST_TELLING_LINE = 12


class Anchor(NamedTuple):
    file: str
    line: int
    end_line: int
    is_gone: bool = False  # then it is the place where the lines were


class _Hunk(NamedTuple):
    old: range
    new: range


def follow(git: Git, anchor: Anchor, old_tree: str, new_tree: str, *, in_place: bool = False) -> Anchor:
    """With `in_place`, a line that is edited or moved is gone, however like it another is."""
    if not trees.exists(git, old_tree):
        return anchor._replace(is_gone=True)
    changed = trees.differences(git, old_tree, new_tree)
    if anchor.file not in changed or not (old := changed[anchor.file].old):
        return anchor
    lines = _lines_of(git, old)
    place = anchor._replace(is_gone=True)
    path = anchor.file if changed[anchor.file].new else _new_name(git, anchor.file, old_tree, new_tree)
    if path and (new := changed[path].new) and new.mode != trees.SUBMODULE_MODE:
        place = _Edit(git, old, new, lines, in_place=in_place).follow(anchor._replace(file=path))
    if in_place or not place.is_gone:
        return place
    others = {name: sides for name, sides in changed.items() if name != path}
    return _in_another_file(git, lines[anchor.line - 1 : anchor.end_line], others) or place


def lines_in(content: bytes) -> list[str]:
    """As git counts them."""
    return content.decode("utf-8-sig", errors="replace").removesuffix("\n").split("\n")


class _Edit:
    def __init__(self, git: Git, old: trees.Entry, new: trees.Entry, old_lines: list[str], *, in_place: bool) -> None:
        self._in_place = in_place
        self._old, self._new = old_lines, _lines_of(git, new)
        self._hunks = list(_hunks(git.run("diff", *_DIFF_FLAGS, old.id, new.id)))
        self._added: dict[str, list[int]] = {}
        for number in (number for hunk in self._hunks for number in hunk.new):
            self._added.setdefault(self._new[number - 1], []).append(number)

    def follow(self, anchor: Anchor) -> Anchor:
        """Of a range, what is left. Its blank lines alone do not count."""
        numbers = range(anchor.line, anchor.end_line + 1)
        filled = [number for number in numbers if self._old[number - 1]] or list(numbers)
        first = next(filter(None, map(self._now, filled[:_MOST_COMPARED])), None)
        last = next(filter(None, map(self._now, filled[::-1][:_MOST_COMPARED])), None)
        if ends := [end for end in (first, last) if end]:
            return Anchor(anchor.file, min(ends), max(ends))
        near = min(max(1, self._near(anchor.line)[0]), len(self._new))
        return Anchor(anchor.file, near, near, is_gone=True)

    def _now(self, number: int) -> int | None:
        near, hunk = self._near(number)
        if not hunk:
            return near
        if self._in_place:
            return None
        text = self._old[number - 1]
        if re.search(r"\w", text) and text in self._added:  # it has moved
            return min(self._added[text], key=lambda other: abs(other - near))
        nearest = sorted(hunk.new, key=lambda other: abs(other - near))[:_MOST_COMPARED]
        likeness = {other: _likeness(text, self._new[other - 1]) for other in nearest}
        best = max(nearest, key=likeness.__getitem__, default=None)
        return best if best and likeness[best] >= _LEAST_LIKENESS else None

    def _near(self, number: int) -> tuple[int, _Hunk | None]:
        """Where the place of a line is now, and the hunk that has replaced it, if one has."""
        shift = 0
        for hunk in self._hunks:
            if number in hunk.old:
                return hunk.new.start + min(number - hunk.old.start, max(0, len(hunk.new) - 1)), hunk
            if hunk.old.stop <= number:
                shift = hunk.new.stop - hunk.old.stop
        return number + shift, None


def _hunks(patch: str) -> Iterator[_Hunk]:
    def span(start: str, count: str) -> range:
        first = int(start) + (count == "0")  # for no lines, git names the line before
        return range(first, first + int(count or 1))

    for old_start, old_count, new_start, new_count in re.findall(_HUNK, patch):
        yield _Hunk(span(old_start, old_count), span(new_start, new_count))


def _new_name(git: Git, path: str, old_tree: str, new_tree: str) -> str | None:
    fields = git.fields("diff-tree", "-r", "-z", "-M30%", "--name-status", "--diff-filter=R", old_tree, new_tree)
    return dict(zip(fields[1::3], fields[2::3], strict=True)).get(path)


def _in_another_file(git: Git, lines: list[str], changed: dict[str, trees.Difference]) -> Anchor | None:
    """Only if just one file has gained the longest of the lines."""
    telling = max(lines, key=len)
    if len(telling) < _SHORTEST_TELLING_LINE:
        return None
    searched = list(changed.items())[:_MOST_FILES_SEARCHED]
    before = trees.read(git, {path: sides.old for path, sides in searched if sides.old})
    found = []
    for path, content in trees.read(git, {path: sides.new for path, sides in searched if sides.new}).items():
        now = _stripped(content)
        if telling in now and telling not in _stripped(before.get(path, b"")):
            first = max(1, now.index(telling) + 1 - lines.index(telling))
            found.append(Anchor(path, first, min(len(now), first + len(lines) - 1)))
    return found[0] if len(found) == 1 else None


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one[:_MOST_COMPARED], other[:_MOST_COMPARED], autojunk=False).ratio()


def _lines_of(git: Git, entry: trees.Entry) -> list[str]:
    return _stripped(trees.read(git, {"": entry})[""])


def _stripped(content: bytes) -> list[str]:
    return [line.strip() for line in lines_in(content)]
