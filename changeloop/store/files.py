"""Files of cl's own. They are written so that a kill leaves the old content or the new, never a part."""

import os
import shutil
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def write_atomically(path: Path, content: bytes, *, durable: bool = False) -> None:
    os.replace(_write_aside(path, content, durable, 0o666), path)
    if durable:
        _sync_folder(path.parent)


def create_exclusively(path: Path, content: bytes, mode: int = 0o666) -> bool:
    """Create a file whole, unless it exists. Says whether it did."""
    aside = _write_aside(path, content, True, mode)
    try:
        os.link(aside, path)
    except FileExistsError:
        return False
    finally:
        aside.unlink()
    return True


def delete(path: Path) -> None:
    """Delete a file, link or folder that cl itself made. Links are never followed."""
    if not path.is_symlink() and path.is_dir():
        try:
            shutil.rmtree(path)
        except PermissionError:  # some build caches are read-only
            for folder, children, _ in os.walk(path):
                for name in (".", *children):
                    if not os.path.islink(child := os.path.join(folder, name)):
                        os.chmod(child, stat.S_IRWXU)
            shutil.rmtree(path)
    elif path.is_symlink() or path.exists():
        path.unlink()


def remove_empty_folders(root: Path, paths: Iterable[str]) -> None:
    """Remove the folders that contained these paths, where they are empty now."""
    for folder in sorted({parent for path in paths for parent in Path(path).parents[:-1]}, reverse=True):
        with suppress(OSError):
            (root / folder).rmdir()


def ignore_everything_in(folder: Path) -> None:
    if not (folder / ".gitignore").exists():
        write_atomically(folder / ".gitignore", b"*\n")


def contents_of(folder: Path) -> dict[str, bytes]:
    """The files below a folder, under their paths within it."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def tail_of(path: Path) -> str:
    """The last 12 lines of a log, each cut short enough for a message."""
    try:
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - 16384))
            text = file.read().decode(errors="replace")
    except FileNotFoundError:
        return ""
    filled = [line.rstrip() for line in text.splitlines() if line.strip()]
    return "\n".join(line if len(line) <= 200 else line[:200] + "…" for line in filled[-12:])


def _write_aside(path: Path, content: bytes, durable: bool, mode: int) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    aside = path.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        with open(os.open(aside, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
    except OSError:
        aside.unlink(missing_ok=True)
        raise
    return aside


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
