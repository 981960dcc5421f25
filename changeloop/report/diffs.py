"""A diff of any size, cut down to what a page can show."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from changeloop.git import trees
from changeloop.git.process import Git
from changeloop.report import formatting, syntax
from changeloop.report.syntax import Tokens
from changeloop.store.redaction import MASK, Redactor

_MAX_FILES = 100
_MAX_NAMES = 1000
_MAX_LINES = 6000
_LARGE_IS_BINARY = "core.bigFileThreshold=1m"
_KEY_BODY = re.compile(r"""[\s"']*+[A-Za-z0-9+/=]*+(?:\\[rn]|[\s"',+])*+""")
_HEADER_NOTES = {
    "deleted file": "deleted",
    "new file mode 100644": "new",
    "new file mode 100755": "new, executable",
    "new file mode 120000": "new symbolic link",
    "new file mode 160000": "new submodule",
    "new mode 100755": "now executable",
    "new mode 100644": "no longer executable",
}


class Extent(NamedTuple):
    """How much of one file is shown."""

    lines: int = 800
    width: int = 400
    context: int = 3


class File(NamedTuple):
    path: str
    old_path: str
    added: int | None  # unknown for a binary or large file
    removed: int | None


class Line(NamedTuple):
    kind: str  # `add`, `del`, `same` or `hunk`
    number: int | None
    tokens: Tokens


class FileDiff(NamedTuple):
    file: File
    lines: list[Line]
    notes: list[str]
    is_cut: bool


class Diff(NamedTuple):
    files: list[File]
    shown: list[FileDiff]

    @property
    def named_only(self) -> list[File]:
        return self.files[len(self.shown) :][:_MAX_NAMES]

    @property
    def added(self) -> int:
        return sum(file.added or 0 for file in self.files)

    @property
    def removed(self) -> int:
        return sum(file.removed or 0 for file in self.files)


def diff_of(git: Git, old: str, new: str, wanted: Callable[[str], bool], redactor: Redactor) -> Diff:
    files = [file for file in files_between(git, old, new) if wanted(file.path) or wanted(file.old_path)]
    shown: list[FileDiff] = []
    room = _MAX_LINES
    for file in files[:_MAX_FILES]:
        if room <= 0:
            break
        shown.append(of_file(git, old, new, file, redactor, Extent()))
        room -= len(shown[-1].lines)
    return Diff(files, shown)


def of_file(git: Git, old: str, new: str, file: File, redactor: Redactor, extent: Extent) -> FileDiff:
    paths = (f":(literal){path}" for path in {file.path, file.old_path})
    patch = trees.patch(git.using(_LARGE_IS_BINARY), old, new, *paths, context=extent.context)
    return _file_diff(file, _own_rows(file, patch), redactor, extent)


def files_between(git: Git, old: str, new: str) -> Iterator[File]:
    fields = iter(git.using(_LARGE_IS_BINARY).fields("diff-tree", "-r", "-z", "-M", "--numstat", old, new))
    for row in fields:
        added, removed, path = row.split("\t", 2)
        old_path, path = (path, path) if path else (next(fields), next(fields))
        yield File(path, old_path, *((None, None) if added == "-" else (int(added), int(removed))))


def _own_rows(file: File, patch: str) -> list[str]:
    """Where a folder takes a file's place, that one path also brings the files below it."""
    sections = re.split(r"^(?=diff --git )", patch, flags=re.MULTILINE)
    own = [section for section in sections if section.partition("\n")[0].endswith(f" b/{file.path}")]
    return "".join(own or sections).split("\n")[:-1]  # git quotes an unusual path, which then matches none


def _file_diff(file: File, patch: list[str], redactor: Redactor, extent: Extent) -> FileDiff:
    kept = patch[: extent.lines]
    notes = ["binary, or larger than 1 MiB"] if file.added is None else []
    hunks: list[list[str]] = []
    in_header = True
    for row in kept:
        in_header = row.startswith("diff --git ") or (in_header and not row.startswith("@@"))
        if in_header:
            notes += (note for start, note in _HEADER_NOTES.items() if row.startswith(start))
        elif row.startswith("@@"):
            hunks.append([row])
        elif not row.startswith("\\"):
            hunks[-1].append(row)
    if _changes_line_ends([row for hunk in hunks for row in hunk]):
        notes.append("line ends change")
    clean = [_redacted(hunk, redactor) for hunk in hunks]
    if clean != hunks:
        notes.append("redacted: what looks like a secret is masked, and `git diff` shows it")
    hunks = clean
    if len(patch) > len(kept):
        notes.append(f"cut: {formatting.count(len(patch) - len(kept), 'more line')} not shown")
    if any(len(row) > extent.width for hunk in hunks for row in hunk):
        notes.append(f"cut: long lines end at {extent.width} characters")
    lines = [line for hunk in hunks for line in _lines(file.path, extent.width, *hunk)]
    return FileDiff(file, lines, notes, len(patch) > len(kept))


def _changes_line_ends(rows: list[str]) -> bool:
    """A page does not show them, so the removed and the added line would look the same."""
    old, new = ({row.endswith("\r") for row in rows if row.startswith(sign)} for sign in "-+")
    return bool(old and new) and old != new


def _redacted(hunk: list[str], redactor: Redactor) -> list[str]:
    """Row by row, so that a mask can never swallow the code that follows it."""
    heading, *rows = hunk
    numbers, mark, context = heading.partition(" @@")
    clean, in_key = [numbers + mark + redactor(context)], False
    for row in rows:
        is_key_body = in_key and bool(_KEY_BODY.fullmatch(row[1:]))
        clean.append(row[:1] + (MASK if is_key_body else redactor(row[1:])))
        in_key = is_key_body or ("-----BEGIN" in row and "PRIVATE KEY" in row)
    return clean


def _lines(path: str, width: int, heading: str, *rows: str) -> Iterator[Line]:
    """Each side is coloured by itself, since only that is a program."""
    old_number, new_number = map(int, re.findall(r"[-+](\d+)", heading)[:2])
    old, new = (iter(syntax.coloured(path, [_text(row, width) for row in rows if row[:1] != sign])) for sign in "+-")
    if max(old_number, new_number) > 1:
        yield Line("hunk", None, [("", heading[:width])])
    for row in rows:
        if row.startswith("-"):
            yield Line("del", old_number, next(old))
        elif row.startswith("+"):
            yield Line("add", new_number, next(new))
        else:
            next(old)
            yield Line("same", new_number, next(new))
        old_number += not row.startswith("+")
        new_number += not row.startswith("-")


def _text(row: str, width: int) -> str:
    return formatting.visible(row[1:width].removesuffix("\r")) + "…" * (len(row) > width)
