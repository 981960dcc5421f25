"""Opening the sandboxes' folder to Gemini CLI's file tools, in this clone only.

Gemini has no local settings, and does not start where a folder in the committed `includeDirectories` is missing, as in
a new clone or a sandbox. But it adds the folder of an active skill to its workspace. So the sandboxes' folder is made
a skill, through a link that git ignores.
"""

import os
from pathlib import Path

from changeloop.errors import Refusal
from changeloop.store.files import create_exclusively, remove_empty_folders, write_atomically
from changeloop.store.project import Project

LINK = ".gemini/skills/changeloop-sandboxes"

_IGNORED = f"/{LINK}\n".encode()
_TEXT = b"""\
---
name: changeloop-sandboxes
description: Opens the sandboxes of changeloop to the file tools. Activate it before you read or edit a file in one.
---

The file tools now reach the sandboxes. Give them absolute paths.
"""


def is_lacking(checkout: Path, sandboxes: Path) -> bool:
    if sandboxes.is_relative_to(checkout):
        return False
    return (checkout / LINK).resolve() != sandboxes.resolve() or not (sandboxes / "SKILL.md").exists()


def link(project: Project, checkout: Path, sandboxes: Path) -> None:
    if not is_lacking(checkout, sandboxes):
        return
    unlink(project, checkout)
    exclude, path = project.common / "info/exclude", checkout / LINK
    if path.exists():  # as after a copy that followed the link
        raise Refusal("link-in-the-way", f"{LINK} is not cl's link.", "Move it away, and run this again.")
    lines = exclude.read_bytes() if exclude.exists() else b""
    if lines and not lines.endswith(b"\n"):
        lines += b"\n"
    write_atomically(exclude.resolve(), lines + _IGNORED)
    create_exclusively(sandboxes / "SKILL.md", _TEXT)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(os.path.relpath(sandboxes.resolve(), path.parent.resolve()))


def unlink(project: Project, checkout: Path) -> None:
    exclude, path = project.common / "info/exclude", checkout / LINK
    if path.is_symlink():
        skill = path / "SKILL.md"
        if skill.is_file() and skill.read_bytes() == _TEXT:
            skill.unlink()
        path.unlink()
        remove_empty_folders(checkout, [LINK])
    if exclude.exists() and _IGNORED in exclude.read_bytes():
        write_atomically(exclude.resolve(), exclude.read_bytes().replace(_IGNORED, b""))
