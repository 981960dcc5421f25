"""Files of which a clean filter keeps only a part, as nbstripout does to a notebook."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from changeloop.git import index
from changeloop.git.process import Git, GitError, nul_joined

_LOSSLESS = {"lfs"}  # known to be, and too large to try


def stripped(checkout: Path, paths: Iterable[str]) -> list[str]:
    """Those that git could not give back as they are on disk, line ends aside."""
    git = Git(checkout)
    filtered = [path for path in _filtered(git, paths) if _is_plain_file(checkout, path)]
    if not filtered:
        return []
    with tempfile.TemporaryDirectory(prefix="cl-") as folder:
        trial, copies = git.with_index(Path(folder, "index")), Path(folder, "files")
        try:
            index.add(trial, filtered)
            trial.run("checkout-index", "--all", f"--prefix={copies}/")
        except GitError:
            return filtered
        return [path for path in filtered if _content(checkout / path) != _content(copies / path)]


def _filtered(git: Git, paths: Iterable[str]) -> list[str]:
    settings = git.attempt("config", "-z", "--name-only", "--get-regexp", r"^filter\..*\.(clean|process)$")
    drivers = {name.removeprefix("filter.").rpartition(".")[0] for name in settings.text.split("\0") if name}
    drivers -= _LOSSLESS
    if not drivers:
        return []
    fields = git.fields("check-attr", "-z", "--stdin", "filter", stdin=nul_joined(paths))
    return [path for path, driver in zip(fields[::3], fields[2::3], strict=True) if driver in drivers]


def _is_plain_file(checkout: Path, path: str) -> bool:
    place = checkout.resolve() / path
    return os.path.isfile(place) and place.resolve() == place


def _content(path: Path) -> bytes:
    return path.read_bytes().replace(b"\r\n", b"\n")
