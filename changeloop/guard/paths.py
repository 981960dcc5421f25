"""Where a path leads, and whether it could be a given one. A path may contain wildcards."""

import glob
import os
from fnmatch import fnmatchcase
from itertools import islice

from changeloop.guard.effects import SOME_NAME

_MOST_MATCHES = 200
_LONGEST = 4096


def resolved(path: str, *, follow_last: bool) -> list[str]:
    """The path without links. Where wildcards stand for folders, also the matches that lead elsewhere."""
    path = os.fsdecode(path.replace("\0", "").encode(errors="replace"))
    if len(path) > _LONGEST:  # no system call takes it
        return [os.path.normpath(path)[:_LONGEST]]
    folder, name = os.path.split(path)
    if follow_last or name in ("", ".", ".."):
        folder, name = path, ""
    folders = [folder]
    if has_wildcard(folder) and folder.count("*") < 4:
        matches = islice(glob.iglob(folder), _MOST_MATCHES)
        folders += [match for match in matches if os.path.realpath(match) != os.path.normpath(match)]
    return [os.path.normpath(os.path.join(os.path.realpath(folder), name)) for folder in folders]


def has_wildcard(path: str) -> bool:
    return "*" in path or "?" in path or "[" in path


def within(path: str, folder: str) -> bool:
    return bool(folder) and (path == folder or path.startswith(folder.rstrip("/") + "/"))


def reaches(path: str, place: str, *, from_above: bool) -> bool:
    """Whether the path could be the place or something in it, or with `from_above` a folder that contains it."""
    parts, wanted = path.rstrip("/").split("/"), place.split("/")
    if not place or (len(parts) < len(wanted) and not from_above):
        return False
    return all(fits(name, part) for part, name in zip(parts, wanted, strict=False))


def encloses(path: str, place: str) -> bool:
    """Whether the path could be the place, or a folder around it."""
    return path.count("/") <= place.count("/") and reaches(path, place, from_above=True)


def fits(name: str, pattern: str) -> bool:
    """As in a shell, a wildcard does not match a leading dot. Case is ignored, as some file systems do."""
    name, pattern = name.lower(), pattern.lower()
    if name == pattern or not has_wildcard(pattern):
        return name == pattern
    return len(pattern) < 256 and (pattern[0] == "." or name[:1] != ".") and fnmatchcase(name, pattern)


def as_wildcard(path: str) -> str:
    return path.replace(SOME_NAME, "*")
