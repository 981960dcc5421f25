"""Which program a name stands for on this machine. A receipt that was earned here holds only for the same ones."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from changeloop.sandbox import environment
from changeloop.store import records

# The shell has these built in, so what the PATH holds under their names never runs.
_BUILT_IN = {"echo", "printf", "test", "[", "true", "false", "kill", "pwd", "cd"}
_CHOICES_OF_VERSION = ("~/.tool-versions", "~/.config/mise/config.toml")


def identities(names: Iterable[str]) -> dict[str, str]:
    """A digest for each program that is there, and for each variable that chooses a toolchain."""
    found = {name: identity for name in set(names) - _BUILT_IN if (identity := _identity(name))}
    chosen = environment.values_of(environment.TOOLCHAIN)
    return found | {f"${name}": records.digest(value)[:16] for name, value in chosen.items()}


@cache
def _identity(name: str) -> str:
    facts = [_facts(path, depth=3) for path in _on_the_path(name.replace("python*", "python3"))[:1]]
    if name == "python*":
        facts += ([_stamp(path), path.name] for path in _every_python())
    return records.digest(facts)[:16] if facts else ""


def _every_python() -> Iterator[Path]:
    """uv and its like choose among all that they find, by the version that the project asks for."""
    data = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    yield from sorted(Path(os.environ.get("UV_PYTHON_INSTALL_DIR") or f"{data}/uv/python").glob("*/bin/python3"))
    for folder in filter(os.path.isabs, dict.fromkeys(os.get_exec_path())):
        with suppress(OSError):
            yield from sorted(Path(folder, name) for name in os.listdir(folder) if name.startswith("python"))


def _on_the_path(name: str) -> list[Path]:
    paths = (os.path.join(folder, os.path.expanduser(name)) for folder in os.get_exec_path())
    return [Path(path) for path in paths if os.path.isabs(path) and os.path.isfile(path) and os.access(path, os.X_OK)]


def _facts(path: Path, depth: int) -> list[object]:
    real = path.resolve()
    facts: list[object] = [str(real), _stamp(real), *map(_stamp, _version_choices(path))]
    if (path.parent.parent / "pyvenv.cfg").exists():  # two environments share an interpreter, and no packages
        facts.append(str(path.parent.resolve()))
    for interpreter in _on_the_path(_interpreter(real))[:1] if depth else ():
        facts += _facts(interpreter, depth - 1)
    return facts


def _version_choices(path: Path) -> list[Path]:
    """A version manager's shim stays the same while the program behind it changes. These files do not."""
    if path.parent.name == "shims":
        root, chosen = path.parent.parent, map(os.path.expanduser, _CHOICES_OF_VERSION)
        return [root / "version", root / "versions", *root.glob("installs/*"), *map(Path, chosen)]
    if (path.parent / "rustup").exists() and path.samefile(path.parent / "rustup"):
        root = Path(os.environ.get("RUSTUP_HOME") or os.path.expanduser("~/.rustup"))
        return [root / "settings.toml", *sorted(root.glob("toolchains/*/bin/rustc"))]
    return []


def _interpreter(script: Path) -> str:
    line = ""
    with suppress(OSError), script.open("rb") as file:
        line = os.fsdecode(file.readline(256))
    if not line.startswith("#!") or "\0" in line:
        return ""
    return next((word for word in line[2:].split() if not word.endswith("/env") and not word.startswith("-")), "")


def _stamp(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        facts = path.stat()
        return facts.st_size, facts.st_mtime_ns
    return None
