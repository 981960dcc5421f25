"""Ignored files of the main checkout, such as `.env`, that every worktree needs."""

import hashlib
import os
import posixpath
import shutil
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path

from changeloop.contract import patterns
from changeloop.contract.config import receipts_folder, sandboxes_folder
from changeloop.contract.links import leaves_the_tree
from changeloop.contract.schema import Config
from changeloop.git import index, refs, trees
from changeloop.git.discovery import git_folder, is_bare
from changeloop.git.process import Git, nul_joined
from changeloop.sandbox import checkout
from changeloop.store.project import Project

_LARGEST_READ = 1 << 20
_MOST_BEHIND_A_LINK = 2000
_NOT_INSTALLED = ("**", "!node_modules/", "!site-packages/", "!/vendor/", "!/target/")


@cache
def source_of(project: Project, target: str = "") -> Path:
    """The main checkout. A bare repository has none, so the worktree of the target, or the likeliest, stands in."""
    if not is_bare(project.common):
        return project.home
    preferred = [refs.branch_ref(name) for name in (target, refs.current_branch(project.git), "main", "master") if name]
    places = {worktree.branch: worktree.path for worktree in checkout.listed(project) if worktree.branch}
    others = [branch for branch in places if not branch.startswith(refs.branch_ref("change/"))]
    return next((places[branch] for branch in (*preferred, *others) if branch in places), project.home)


def digests(project: Project, config: Config) -> dict[str, str]:
    """Each file or link to be copied, with a digest of what its copy contains."""
    source = source_of(project, config.read_from)
    wanted = (*config.setup.copied, *_worktreeinclude(source))
    if not wanted or (source == project.home and is_bare(project.common)):
        return {}
    return _digests(source, wanted, (sandboxes_folder(project, config), receipts_folder(project, config)))


def bring(project: Project, config: Config, paths: list[str], worktree: Path) -> list[str]:
    """Copy those that the worktree ignores too, and never through a link."""
    if not paths:
        return []
    source = source_of(project, config.read_from)
    asking = Git(worktree).start("check-ignore", "-z", "--stdin")
    free = (path for path in paths if _has_room(worktree, path))
    ignored = os.fsdecode(asking.wait(nul_joined(free)).out).split("\0")[:-1]
    for path in ignored:
        (worktree / path).parent.mkdir(parents=True, exist_ok=True)
        (worktree / path).unlink(missing_ok=True)
        if (source / path).is_symlink():
            (worktree / path).symlink_to(_link_text(source, path))
        else:
            shutil.copy(source / path, worktree / path)
    return ignored


def contents(root: Path, paths: Iterable[str]) -> Iterator[bytes]:
    """Of the copied files that may be private, and of those in a folder outside to which a copied link leads."""
    names = set(patterns.select(_NOT_INSTALLED, paths))
    for link in [root / name for name in names if os.path.isdir(root / name)]:
        if not link.resolve().is_relative_to(root):
            names.update(str(path.relative_to(root)) for path in islice(link.rglob("*"), _MOST_BEHIND_A_LINK))
    for name in patterns.select(_NOT_INSTALLED, names):
        with suppress(OSError):
            if (root / name).is_file() and (root / name).stat().st_size <= _LARGEST_READ:
                yield (root / name).read_bytes()


def is_unedited(place: Path, digest: str | None) -> bool:
    """Whether nothing lies there, or still the copy that had this digest."""
    if place.is_symlink() or place.is_file():
        return digest is not None and digest_of(place) == digest
    return not place.exists()


def digest_of(path: Path) -> str:
    """Of a file, or of a link."""
    if path.is_symlink():
        return _digest_of_link(os.readlink(path))
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def _digests(source: Path, wanted: tuple[str, ...], own_folders: tuple[Path, ...]) -> dict[str, str]:
    ignored = set(index.ignored(Git(source)))
    found = {}
    waiting = _chosen(source, wanted, ignored, own_folders)
    while waiting:
        path = waiting.pop()
        if not (source / path).is_symlink():
            if (source / path).is_file():
                found[path] = digest_of(source / path)
        # Through a link to a folder above, a run would reach the checkout itself.
        elif path not in found and Path(os.path.realpath(source / path)) not in source.parents:
            text = _link_text(source, path)
            found[path] = _digest_of_link(text)
            # Without the ignored file that it leads to, the link would dangle.
            target = _target(path, text)
            is_ignored = target in ignored or any(f"{folder}/" in ignored for folder in trees.parents_of(target))
            if is_ignored and not leaves_the_tree(target) and _has_room(source, target):
                waiting.append(target)
    return dict(sorted(found.items()))


def _chosen(source: Path, wanted: Sequence[str], ignored: set[str], own_folders: Collection[Path]) -> list[str]:
    roots = {f"{root}/" for pattern in wanted for root in trees.parents_of(f"{patterns.root_of(pattern)}/")}
    folders = {path for path in ignored if path.endswith("/")}
    files = ignored - folders
    for folder in folders & roots.union(patterns.select(wanted, folders)):
        files.update(_walk(source, folder, own_folders))
    return patterns.select(wanted, files)


def _walk(source: Path, folder: str, own_folders: Collection[Path]) -> Iterator[str]:
    own = git_folder(source / folder)
    is_worktree = own and own.parent.name == "worktrees" and (source / folder / ".git").is_file()
    if is_worktree or source / folder in own_folders:
        return
    for child in (source / folder).iterdir():
        if trees.is_plain_folder(child):
            yield from _walk(source, f"{folder}{child.name}/", own_folders)
        else:
            yield folder + child.name


def _link_text(source: Path, path: str) -> str:
    """What leads into the checkout leads into the worktree instead, and what leads outside still gets there."""
    text = os.readlink(source / path)
    destination = Path(os.path.realpath(source / path))
    target = _target(path, text)
    if not leaves_the_tree(target) and Path(os.path.realpath(source / target)) == destination:
        return text
    if destination.is_relative_to(source):
        return os.path.relpath(destination, (source / path).parent)
    if os.path.isabs(text):
        return text
    return str(destination)


def _target(path: str, text: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), text))


def _digest_of_link(text: str) -> str:
    """A file outside is read through the link, so its content counts."""
    digest = hashlib.sha256(b"link\0" + os.fsencode(text))
    if os.path.isabs(text) and os.path.isfile(text) and os.access(text, os.R_OK):
        digest.update(digest_of(Path(text).resolve()).encode())
    return digest.hexdigest()


def _has_room(root: Path, path: str) -> bool:
    """Whether a file can lie there: it is no folder, and only real folders lie on the way."""
    on_the_way = (root / folder for folder in trees.parents_of(path))
    if any(os.path.lexists(folder) and not trees.is_plain_folder(folder) for folder in on_the_way):
        return False
    return not trees.is_plain_folder(root / path)


def _worktreeinclude(source: Path) -> list[str]:
    path = source / ".worktreeinclude"
    if not path.is_file():
        return []
    lines = path.read_text("utf-8-sig", "surrogateescape").splitlines()
    meant = (line.rstrip() for line in lines if line.strip() and not line.startswith("#"))
    return [line for line in meant if patterns.is_valid(line.removeprefix("!"))]
