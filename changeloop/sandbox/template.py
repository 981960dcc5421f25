"""Copying an install from the template, a scratch in which no check runs, to a worktree beside it.

An environment names its own path. The template's name occurs nowhere else, so a copy only has to replace that name.
"""

import mmap
import os
import re
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path

from changeloop.git import trees
from changeloop.sandbox import inventory
from changeloop.sandbox.inventory import Inventory

# Each installer whose work can be copied, with a sign that the work is inside the worktree.
_PRODUCTS = {r"\b(pip|uv|venv|virtualenv|poetry)\b": "/pyvenv.cfg", r"\bnpm\b": "node_modules"}
# These may keep something outside the worktree under its path, or link from a store more quickly than a copy is made.
_UNSUITED = r"\$|\b(pdm|pnpm|yarn|bun)\b|(?<!IN_PROJECT=true )\bpoetry\b"
# Of a larger environment, runs import so little that compiling all of it would not pay.
_MOST_MODULES_COMPILED = 4000


def suits(script: str) -> bool:
    return any(re.search(installer, script) for installer in _PRODUCTS) and not re.search(_UNSUITED, script)


def compiling(made: Inventory) -> Iterator[list[str]]:
    """The commands that spare the first run in each copy from compiling the modules that it imports."""
    for folder in inventory.environments(made):
        if sum(path.startswith(folder) and path.endswith(".py") for path in made) <= _MOST_MODULES_COMPILED:
            yield [f"./{folder}bin/python", "-I", "-m", "compileall", "-qq", "-j0", f"./{folder}lib"]


def files_naming(template: Path, script: str, made: Inventory) -> list[str] | None:
    """The files and links in which a copy must replace the template's name. None if no copy would work."""
    signs = (sign for installer, sign in _PRODUCTS.items() if re.search(installer, script))
    if inventory.KEPT in made.values() or not all(any(path.endswith(sign) for path in made) for sign in signs):
        return None
    naming: list[str] = []
    for path in (path for path, mark in made.items() if mark != inventory.FOLDER):
        place = template / path
        if place.is_symlink():
            naming += [path] if template.name in os.readlink(place) else []
        elif not place.is_file() or not os.access(place, os.R_OK):
            return None
        elif _contains(place, template.name.encode()):
            if _contains(place, b"\0"):  # a compiled file cannot take a name of another length
                return None
            naming.append(path)
    return naming


def copy(template: Path, worktree: Path, made: Inventory, naming: Collection[str]) -> bool:
    """Says whether it did. It does not if anything is in the way."""
    folders = sorted(path for path, mark in made.items() if mark == inventory.FOLDER)
    present = {"", *(path for path in folders if trees.is_plain_folder(worktree / path))}
    reachable = (path for path in made if path.rpartition("/")[0] in present and path not in present)
    if any(os.path.lexists(worktree / path) for path in reachable):
        return False
    for folder in folders:
        (worktree / folder).mkdir(exist_ok=True)
    for path in [*made.keys() - {*folders, *naming}, *_bytecode(template, worktree, made, naming)]:
        shutil.copy2(f"{template}/{path}", f"{worktree}/{path}", follow_symlinks=False)
    for path in naming:
        source, target = template / path, worktree / path
        if source.is_symlink():
            target.symlink_to(os.readlink(source).replace(template.name, worktree.name))
        else:
            target.write_bytes(source.read_bytes().replace(template.name.encode(), worktree.name.encode()))
            shutil.copymode(source, target)
    return True


def _contains(file: Path, text: bytes) -> bool:
    """Some libraries are too large to read whole."""
    if not file.stat().st_size:
        return False
    with file.open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.find(text) >= 0


def _bytecode(template: Path, worktree: Path, made: Inventory, naming: Collection[str]) -> list[str]:
    """Of the modules that are copied as they are, so that it stays valid. Makes its folders."""
    found, environments = [], inventory.environments(made)
    for folder in {path.rpartition("/")[0] for path in made if path.endswith(".py")}:
        if trees.is_plain_folder(template / folder / "__pycache__") and folder.startswith(environments):
            (worktree / folder / "__pycache__").mkdir(exist_ok=True)
            for name in os.listdir(template / folder / "__pycache__"):
                if name.endswith(".pyc") and f"{folder}/{name.partition('.')[0]}.py" not in naming:
                    found.append(f"{folder}/__pycache__/{name}")
    return found
