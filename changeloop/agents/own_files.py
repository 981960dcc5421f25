"""The files in a host's folders that are wholly cl's. One that somebody has edited goes to the trash."""

from pathlib import Path

from changeloop.sandbox.copies import source_of
from changeloop.store.files import write_atomically
from changeloop.store.project import Project
from changeloop.store.trash import Trash


def write(project: Project, name: str, text: str) -> list[str]:
    path = source_of(project) / name
    if path.exists() and _has_text(path, text):
        return []
    remove(project, name, text)
    write_atomically(path, text.encode())
    return [name]


def remove(project: Project, name: str, text: str) -> list[str]:
    path = source_of(project) / name
    if not path.exists():
        return []
    if not _has_text(path, text):
        trash = Trash(project, "agent")
        trash.take(path, name)
        project.progress.tell(f"{name} was not this version's, and is kept in {trash.folder}.")
    path.unlink(missing_ok=True)
    return [name]


def _has_text(path: Path, text: str) -> bool:
    """Git may have checked it out with other line ends."""
    return path.read_bytes().replace(b"\r\n", b"\n") == text.encode()
