"""What `pip install`, `uv sync` and their like read."""

import posixpath
import re
from collections.abc import Iterator

from changeloop.contract import kinds
from changeloop.contract.installs import BuildsFromSource, Reads, python_project
from changeloop.contract.shell_syntax import Command, path_in
from changeloop.contract.tree_files import TreeFiles, strings

_FILES = (*kinds.DEPENDENCY_MANIFESTS, ".python-version", "uv.toml", "poetry.toml", "pdm.toml")
_INCLUDES = ("-r", "--requirement", "--requirements", "-c", "--constraint", "--constraints", "--override")
_ARCHIVES = (".whl", ".tar.gz", ".zip")
_OUTSIDE_THE_WORKTREE = {"--system", "--user", "--break-system-packages", "--active"}
_ELSEWHERE = ("--project", "--directory", "-C", "-P", "-p", "--no-editable")


def reads_of(files: TreeFiles, command: Command, *, is_in_venv: bool) -> Reads | None:
    """None for any other command, and for an install into an environment that other worktrees share."""
    program, *arguments = command.words
    name = re.sub(r"[\d.]+$", "", posixpath.basename(program))
    is_own = is_in_venv or ("/" in program and not program.startswith(("/", "~", "..")))
    if _OUTSIDE_THE_WORKTREE.intersection(arguments):
        return None
    reads: Reads = [files.digest(_FILES)]
    match [name, *arguments]:
        case ["python", "-m", "venv" | "virtualenv", *_] | ["virtualenv", *_] | ["uv", "venv", *_]:
            return reads
        case ["uv", "sync", *words] | ["poetry" | "pdm", "install" | "sync", *words]:
            return reads + _locked_project(files, command.folder, words)
        case ["uv", "pip", "sync", *words]:
            words = [word if word.startswith("-") else f"--requirement={word}" for word in words]
        case ["uv", "pip", "install", *words] | ["python", "-m", "pip", "install", *words] | ["pip", "install", *words]:
            if name != "uv" and not is_own:
                return None
        case _:
            return None
    return [*reads, *_requirements(files, command.folder, command.folder, words, set())]


def _locked_project(files: TreeFiles, folder: str, words: list[str]) -> Reads:
    pyproject = files.parsed(path_in(folder, "pyproject.toml"))
    if not pyproject or any(word.partition("=")[0] in _ELSEWHERE for word in words):
        raise BuildsFromSource
    globs = strings(pyproject, "tool", "uv", "workspace", "members")
    members = files.matching([f"/{path_in(folder, glob)}/pyproject.toml" for glob in globs])
    return [python_project.reads_of(files, home) for home in (folder, *map(posixpath.dirname, members))]


def _requirements(files: TreeFiles, folder: str, origin: str, words: list[str], seen: set[str]) -> Iterator[object]:
    """pip finds an included file from `origin`, the folder of the one that names it, and all else from `folder`."""
    remaining = iter(words)
    for word in remaining:
        option, value = word.partition("=")[::2] if word.startswith("--") else (word[:2], word[2:])
        if option in _INCLUDES and (path := path_in(origin, value or next(remaining, ""))) not in seen:
            seen.add(path)
            yield files.entry(path)
            yield from _requirements(files, folder, posixpath.dirname(path), _words_in(files, path), seen)
        elif option in ("-e", "--editable"):
            yield _editable(files, folder, value or next(remaining, ""))
        elif option in ("-f", "--find-links"):
            place = (value or next(remaining, "")).removeprefix("file:")
            places = (path_in(folder, place), path_in(origin, place))
            yield [files.entry(path) if path else files.tree for path in places]
        elif not word.startswith("-") and _is_local(word):
            if not word.endswith(_ARCHIVES) or "*" in word or "file:" in word:
                raise BuildsFromSource
            yield files.entry(path_in(folder, word))


def _is_local(word: str) -> bool:
    return "file:" in word or ("://" not in word and (word.startswith(".") or "/" in word or word.endswith(_ARCHIVES)))


def _words_in(files: TreeFiles, path: str) -> list[str]:
    text = files.text(path)
    if not files.has(path) or "\ufffd" in text or files.is_link(path):  # what it includes is not known
        raise BuildsFromSource
    lines = re.sub(r"(?m)(^|\s)#.*|\\\r?$", "", text)
    return [word.strip("'\"") for word in lines.split()] if not path.endswith(".toml") else []


def _editable(files: TreeFiles, folder: str, target: str) -> Reads:
    if "://" in target and not target.startswith("file:"):
        return []
    home = path_in(folder, target.removeprefix("file:").partition("[")[0])
    if not files.has(path_in(home, "pyproject.toml")) and not files.has(path_in(home, "setup.py")):
        raise BuildsFromSource
    return python_project.reads_of(files, home)
