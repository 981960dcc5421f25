"""Whether this machine's pip uses a package index that uv does not know of.

uv reads none of pip's settings. It would look for a private package on PyPI, where the name may be a stranger's.
"""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from changeloop.contract.detect.folder import Folder
from changeloop.contract.tree_files import Table, dig

_OTHER_INDEX = r"(?im)^(extra[-_])?index[-_]url *[=:](.|\n[ \t])*?https?://(?!pypi\.org/)|^no[-_]index *[=:] *[1ty]"
_UV_VARIABLES = ("UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL")
_UV_INDEX = r"(?m)^[^#\n]*\bindex(-url|\]\]| *=)"


def only_pip_knows(folder: Folder, pyproject: Table) -> str:
    """The variable or the file that names such an index, if there is one."""
    uv_settings = [folder.text("uv.toml"), *(_text(home / "uv/uv.toml") for home in _config_folders())]
    uv_settings += (f"{key} =" for key in dig(pyproject, dict, "tool", "uv"))
    if any(map(os.environ.get, _UV_VARIABLES)) or any(re.search(_UV_INDEX, text) for text in uv_settings):
        return ""
    return next((place for place, text in _pip_settings() if re.search(_OTHER_INDEX, text)), "")


def _pip_settings() -> Iterator[tuple[str, str]]:
    for name, value in os.environ.items():
        if name.startswith("PIP_"):
            yield f"${name}", f"{name.removeprefix('PIP_')} = {value}"
    chosen = os.environ.get("PIP_CONFIG_FILE")
    if chosen == os.devnull:  # pip then reads no file
        return
    paths = [*(home / "pip/pip.conf" for home in _config_folders()), Path.home() / ".pip/pip.conf"]
    for path in (*([Path(chosen)] if chosen else []), *paths, Path("/etc/pip.conf")):
        yield str(path), _text(path)


def _config_folders() -> list[Path]:
    folders = [os.environ.get("XDG_CONFIG_HOME") or "~/.config", "/etc/xdg", "/etc"]
    if sys.platform == "darwin":
        folders += ["~/Library/Application Support", "/Library/Application Support"]
    return [Path(folder).expanduser() for folder in folders]


def _text(path: Path) -> str:
    with suppress(OSError):
        return path.read_text("utf-8-sig", "replace")
    return ""
