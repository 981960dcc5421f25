"""Reading and making trees in the object store, away from any checkout."""

import io
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, KeysView, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from changeloop.git.process import Git, GitError, nul_joined

FILE_MODE = "100644"
FOLDER_MODE = "040000"
LINK_MODE = "120000"
SUBMODULE_MODE = "160000"


class Entry(NamedTuple):
    mode: str
    id: str


class Difference(NamedTuple):
    old: Entry | None
    new: Entry | None


class Files(Mapping[str, Entry]):
    """Every file of a tree. Each is parsed when it is asked for, since most callers want a few of very many."""

    def __init__(self, git: Git, tree: str) -> None:
        self._rows = os.fsdecode(git.start("ls-tree", "-rz", "--full-tree", tree).succeed().out)

    @cached_property
    def _facts(self) -> dict[str, str]:
        return {path: facts for facts, _, path in (row.partition("\t") for row in self._rows.split("\0")[:-1])}

    def __getitem__(self, path: str) -> Entry:
        mode, _, object_id = self._facts[path].split(" ")
        return Entry(mode, object_id)

    def __iter__(self) -> Iterator[str]:
        return iter(self._facts)

    def __len__(self) -> int:
        return len(self._facts)

    def keys(self) -> KeysView[str]:
        return self._facts.keys()

    def with_mode(self, mode: str) -> dict[str, Entry]:
        return _entries(re.findall(rf"\0({mode} [^\0]+)", f"\0{self._rows}"))


def listing(git: Git, tree: str, roots: Sequence[str] = ()) -> dict[str, Entry]:
    """Every file of a tree, or those at and below the given paths."""
    return _entries(git.using(GIT_LITERAL_PATHSPECS="1").fields("ls-tree", "-rz", "--full-tree", tree, "--", *roots))


def ids_at(git: Git, tree: str, paths: Sequence[str]) -> dict[str, str]:
    """The object id of each file or folder that exists."""
    rows = git.using(GIT_LITERAL_PATHSPECS="1").fields("ls-tree", "-tz", "--full-tree", tree, "--", *paths)
    return {path: entry.id for path, entry in _entries(rows).items() if path in paths}


def children(git: Git, tree: str, folder: str = "") -> dict[str, Entry]:
    """The files and folders directly in a folder, under their names."""
    literal = git.using(GIT_LITERAL_PATHSPECS="1")
    rows = literal.fields("ls-tree", "-z", "--full-tree", tree, "--", *([f"{folder}/"] if folder else []))
    return {path.rpartition("/")[2]: entry for path, entry in _entries(rows).items()}


def differences(git: Git, old: str, new: str) -> dict[str, Difference]:
    fields = git.fields("diff-tree", "-r", "-z", "--no-renames", "--no-abbrev", "--ignore-submodules=none", old, new)
    found = {}
    for row, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_id, new_id, status = row[1:].split(" ")
        found[path] = Difference(
            None if status == "A" else Entry(old_mode, old_id), None if status == "D" else Entry(new_mode, new_id)
        )
    return found


def line_counts(git: Git, old: str, new: str) -> dict[str, tuple[int, int]]:
    """Lines added and removed in each file. A binary file has none."""
    rows = (row.split("\t", 2) for row in git.fields("diff-tree", "-r", "-z", "--no-renames", "--numstat", old, new))
    return {path: (0, 0) if added == "-" else (int(added), int(removed)) for added, removed, path in rows}


def patch(git: Git, old: str, new: str, *pathspecs: str, context: int = 3) -> str:
    """A diff for people. Run it in the main checkout, so that a change's own attributes cannot hide a file."""
    flags = ("-r", "-p", "-M", f"-U{context}", "--no-ext-diff", "--no-textconv")
    call = git.using("core.quotePath=false").start("diff-tree", *flags, old, new, "--", *pathspecs)
    return call.succeed().out.decode(errors="replace")


def read(git: Git, entries: Mapping[str, Entry]) -> dict[str, bytes]:
    blobs = {path: entry.id for path, entry in entries.items() if entry.mode != SUBMODULE_MODE}
    if not blobs:
        return {}
    asked = "".join(f"{blob}\n" for blob in blobs.values())
    stream = io.BytesIO(git.start("cat-file", "--batch").succeed(asked.encode()).out)
    contents = {}
    for path in blobs:
        header = stream.readline().split()
        if header[-1] == b"missing":
            raise GitError("cat-file", f"The object of {path} is missing from the repository.")
        contents[path] = stream.read(int(header[-1]) + 1)[:-1]
    return contents


def read_file(git: Git, tree: str, path: str) -> bytes | None:
    return read(git, listing(git, tree, [path])).get(path)


def read_folder(git: Git, tree: str, folder: str, only: Iterable[str] | None = None) -> dict[str, bytes]:
    """The files below a folder, under their paths within it."""
    roots = [f"{folder}/"] if only is None else [f"{folder}/{name}" for name in only]
    files = read(git, listing(git, tree, roots)) if roots else {}
    return {path.removeprefix(f"{folder}/"): content for path, content in files.items()}


def store(git: Git, content: bytes) -> Entry:
    return Entry(FILE_MODE, git.run("hash-object", "-w", "--stdin", stdin=content))


def make(git: Git, entries: Mapping[str, Entry]) -> str:
    """A tree of these files and folders, under their plain names."""
    kinds = {FOLDER_MODE: "tree", SUBMODULE_MODE: "commit"}
    rows = (f"{mode} {kinds.get(mode, 'blob')} {object_id}\t{name}" for name, (mode, object_id) in entries.items())
    return git.run("mktree", "-z", stdin=nul_joined(rows))


def of_files(git: Git, entries: Mapping[str, Entry]) -> str:
    """The tree that holds these files alone."""
    with tempfile.TemporaryDirectory(prefix="cl-") as folder:
        indexed = git.with_index(Path(folder, "index"))
        stage(indexed, entries)
        return indexed.run("write-tree")


def edited(git: Git, tree: str, edits: Mapping[str, Entry | bytes | None]) -> str:
    """A tree with some paths replaced, or with None removed."""
    if not edits:
        return tree
    entries = {path: store(git, edit) if isinstance(edit, bytes) else edit for path, edit in edits.items()}
    with tempfile.TemporaryDirectory(prefix="cl-") as folder:
        indexed = git.with_index(Path(folder, "index"))
        indexed.run("read-tree", tree)
        stage(indexed, entries, len(tree))
        return indexed.run("write-tree")


def stage(git: Git, entries: Mapping[str, Entry | None], id_length: int = 0) -> None:
    """Set entries of an index. Removals need the length of an id, and go first so that a file can replace a folder."""
    gone = [f"0 {'0' * id_length}\t{path}" for path, entry in entries.items() if not entry]
    present = [f"{entry.mode} {entry.id}\t{path}" for path, entry in entries.items() if entry]
    git.run("update-index", "-z", "--index-info", stdin=nul_joined(gone + present))


def exists(git: Git, object_id: str) -> bool:
    return git.attempt("cat-file", "-e", object_id).code == 0


def hash_name(object_id: str) -> str:
    return {40: "sha1", 64: "sha256"}[len(object_id)]


def parents_of(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[:depth]) for depth in range(1, len(parts))]


def is_plain_folder(path: Path) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def _entries(rows: Iterable[str]) -> dict[str, Entry]:
    found = {}
    for row in rows:
        facts, _, path = row.partition("\t")
        mode, _, object_id = facts.split(" ")
        found[path] = Entry(mode, object_id)
    return found
