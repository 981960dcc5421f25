"""Files of cl's own. They are written so that a kill leaves the old content or the new, never a part."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_HEAD_BYTES = 1 << 20
_TAIL_BYTES = 3 << 20


def write_atomically(path: Path, content: bytes, *, durable: bool = False) -> None:
    aside = _write_aside(path, content, durable, 0o666)
    os.replace(aside, path)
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
    if path.is_symlink() or path.is_file():
        path.unlink()
    elif path.is_dir():
        import shutil

        try:
            shutil.rmtree(path)
        except PermissionError:  # some build caches are read-only
            for folder, children, _ in os.walk(path):
                for name in (".", *children):
                    if not os.path.islink(child := os.path.join(folder, name)):
                        os.chmod(child, stat.S_IRWXU)
            shutil.rmtree(path)
    elif path.exists():
        path.unlink()


def remove_empty_folders(root: Path, paths: Iterable[str]) -> None:
    """Those that held these paths."""
    for folder in sorted({parent for path in paths for parent in Path(path).parents[:-1]}, reverse=True):
        with suppress(OSError):
            (root / folder).rmdir()


def ignore_everything_in(folder: Path) -> None:
    if not (folder / ".gitignore").exists():
        write_atomically(folder / ".gitignore", b"*\n")


def contents_of(folder: Path) -> dict[str, bytes]:
    """The files below a folder, under their paths within it."""
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()
    }


def bounded(path: Path) -> str:
    """A log's text, without its middle if it is too long to keep."""
    with path.open("rb") as file:
        if (left_out := path.stat().st_size - _HEAD_BYTES - _TAIL_BYTES) <= 0:
            return file.read(_HEAD_BYTES + _TAIL_BYTES).decode(errors="replace")
        head = file.read(_HEAD_BYTES)
        file.seek(left_out, os.SEEK_CUR)
        tail = file.read(_TAIL_BYTES)
    # The lines that the cuts go through are dropped: half a secret would not be recognised.
    head, tail = head.rpartition(b"\n")[0] or head, tail.partition(b"\n")[2] or tail
    return (head + f"\n[cl left out {left_out:,} bytes here]\n".encode() + tail).decode(errors="replace")


def tail_of(path: Path, lines: int = 12, width: int = 200) -> str:
    """The end of a log, short enough for a message."""
    try:
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - 16384))
            last = [line.rstrip() for line in file.read().decode(errors="replace").splitlines() if line.strip()][
                -lines:
            ]
    except FileNotFoundError:
        return ""
    return "\n".join(line if len(line) <= width else line[:width] + "…" for line in last)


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
