"""The files that a run leaves to be kept with its receipt, such as screenshots and traces."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from changeloop.errors import listing

MOST_FILES = 50
MOST_BYTES_EACH = 20 << 20
MOST_BYTES = 50 << 20


def collect(
    folder: Path, worktree: Path, globs: Sequence[str], own: Mapping[str, bytes]
) -> tuple[dict[str, bytes], str]:
    """The folder's files, what the globs match in the worktree, and cl's own; and a line on what is left out."""
    matches = (path for glob in globs for path in worktree.glob(glob))
    found: dict[str, Path | bytes] = {**dict(_files(worktree, matches)), **dict(_files(folder, [folder])), **own}
    kept = within_limits(found)
    left_out = [name for name in found if name not in kept]
    return kept, f"[cl did not keep {listing(left_out)}: past the limits on artifacts]" if left_out else ""


def within_limits(found: Mapping[str, Path | bytes]) -> dict[str, bytes]:
    kept: dict[str, bytes] = {}
    for name, source in sorted(found.items()):
        room = min(MOST_BYTES_EACH, MOST_BYTES - sum(map(len, kept.values())))
        size = len(source) if isinstance(source, bytes) else source.stat().st_size
        clashes = any(str(parent) in kept for parent in Path(name).parents)
        if len(kept) < MOST_FILES and size <= room and not clashes:
            kept[name] = source if isinstance(source, bytes) else source.read_bytes()
    return kept


def _files(root: Path, places: Iterable[Path]) -> Iterator[tuple[str, Path]]:
    """No link is followed, since one could lead to any of the user's files."""
    real_root = root.parent.resolve() / root.name
    for place in places:
        for path in place.rglob("*") if place.is_dir() else [place]:
            name = path.relative_to(root)
            if path.is_file() and path.resolve() == real_root / name:
                yield name.as_posix(), path
