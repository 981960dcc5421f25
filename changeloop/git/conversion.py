"""Files that git calls modified although nobody has touched them.

A file that was committed before a `text`, `eol` or `filter` attribute came to cover it is converted when git reads it
back, and so never matches its own blob.
"""

import hashlib
import os
import re
from collections.abc import Mapping
from pathlib import Path

from changeloop.git import trees
from changeloop.git.process import Git
from changeloop.git.trees import Entry

_LARGEST_SEARCHED = 1 << 20
_CONVERTING_ATTRIBUTE = re.compile(rb"\s(filter=|ident\b)")


def may_convert(root: Path, path: str) -> bool:
    """Whether git could store other bytes than the file's. It starts no git, so that most files cost nothing."""
    file = root / path
    if not _is_regular(file):
        return False
    if file.stat().st_size > _LARGEST_SEARCHED or b"\r\n" in file.read_bytes():
        return True
    attributes = (root / folder / ".gitattributes" for folder in ("", *trees.parents_of(path)))
    return any(_is_regular(rules) and _CONVERTING_ATTRIBUTE.search(rules.read_bytes()) for rules in attributes)


def untouched(git: Git, entries: Mapping[str, Entry]) -> set[str]:
    """The paths whose files are, byte for byte, these blobs or a checkout of them."""
    files = {path: entry for path, entry in entries.items() if _is_regular(git.directory / path)}
    found = {path for path, entry in files.items() if _is_blob(git.directory / path, entry.id)}
    others = {path: files[path] for path in files.keys() - found if b"\r\n" in (git.directory / path).read_bytes()}
    for path, blob in trees.read(git, others).items():
        content = (git.directory / path).read_bytes()
        # A blob with mixed line ends is checked out with CRLF throughout.
        if content.replace(b"\r\n", b"\n") != blob.replace(b"\r\n", b"\n"):
            continue
        if content == git.attempt("cat-file", "--filters", f"--path={path}", others[path].id).out:
            found.add(path)
    return found


def _is_blob(file: Path, object_id: str) -> bool:
    digest = hashlib.new(trees.hash_name(object_id), b"blob %d\0" % file.stat().st_size)
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, lambda: digest).hexdigest() == object_id


def _is_regular(file: Path) -> bool:
    return os.path.isfile(file) and not os.path.islink(file) and os.access(file, os.R_OK)
