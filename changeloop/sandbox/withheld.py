"""The copied files of a change, which no snapshot and no commit may hold, whatever its `.gitignore` says.

Their names and contents are noted for longer than the sandbox lasts, since `cl change restore` brings copies back.
"""

import hashlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from changeloop.git import trees
from changeloop.git.process import nul_joined
from changeloop.store import files
from changeloop.store.project import Project

_SHORTEST_PRIVATE = 6


def record(project: Project, change_id: str) -> Path:
    return project.state / "copied" / change_id


def paths(project: Project, change_id: str) -> set[str]:
    return _read(record(project, change_id))


def save(project: Project, change_id: str, copied: Iterable[str]) -> None:
    files.write_atomically(record(project, change_id), nul_joined(sorted(copied)))


def add_contents(project: Project, change_id: str, contents: Iterable[bytes], hash_name: str) -> None:
    """Note the blobs that git would make of these copies, whether or not it converts their line ends."""
    forms = {form for content in contents for form in (content, content.replace(b"\r\n", b"\n"))}
    blobs = (b"blob %d\0%b" % (len(form), form) for form in forms if len(form) >= _SHORTEST_PRIVATE)
    if ids := {hashlib.new(hash_name, blob).hexdigest() for blob in blobs}:
        file = record(project, f"{change_id}.blobs")
        files.write_atomically(file, nul_joined(sorted(ids | _read(file))))


def under_other_names(project: Project, change_id: str, base: str, diff: Mapping[str, trees.Difference]) -> list[str]:
    return _with_private_content(project, change_id, base, [(path, new.id) for path, (_, new) in diff.items() if new])


def committed(project: Project, change_id: str, base: str, head: str) -> list[str]:
    """Those that a commit after the base added under any name, even if a later one took them out again."""

    def list_written() -> list[tuple[str, str]]:
        commits = project.git.run("rev-list", f"{base}..{head}", "--")
        flags = ("--stdin", "--no-commit-id", "--root", "-r", "-c", "-z", "--raw", "--no-abbrev", "--diff-filter=AMT")
        fields = project.git.fields("diff-tree", *flags, stdin=f"{commits}\n".encode())
        return [(path, row.split()[-2]) for row, path in zip(fields[::2], fields[1::2], strict=True)]

    copied = paths(project, change_id)
    if not copied or base == head:
        return []
    written = project.cache.remember(("blobs written by commits", base, head), list_written)
    return sorted(copied.intersection(dict(written)).union(_with_private_content(project, change_id, base, written)))


def _with_private_content(project: Project, change_id: str, base: str, blobs: list[tuple[str, str]]) -> list[str]:
    """A content that the base has is not private, such as that of an `.env` which is still its example."""
    private = _read(record(project, f"{change_id}.blobs")).intersection(blob for _, blob in blobs)
    if private:
        private -= {entry.id for entry in trees.listing(project.git, base).values()}
    return [path for path, blob in blobs if blob in private]


def _read(file: Path) -> set[str]:
    if not file.exists():
        return set()
    return set(os.fsdecode(file.read_bytes()).split("\0")[:-1])
