"""Where a Python project lists what its tests need."""

import ast
import re
from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from changeloop.contract.detect.folder import Folder
from changeloop.contract.tree_files import Table, dig, strings

_FOR_TESTS = ("test", "tests", "testing")
_FOR_DEVELOPMENT = ("dev", "develop", "development", "local")
_REQUIREMENT_FILES = ("requirements/{}.txt", "requirements-{}.txt", "requirements_{}.txt", "{}-requirements.txt")
_MORE_REQUIREMENT_FILES = ("{}_requirements.txt", "requirements.{}.txt", "{}/requirements.txt")
_REQUIREMENT = re.compile(r"[A-Za-z0-9][\w.-]*(\[[\w, -]+\])? *([<>=!~][\w<>=!~.*, ]+)?(;[^{}]+)?")
_IMPORT = re.compile(r"""(?:^[ \t]*(?:import|from) +|importorskip\(["'])(\w+)""", re.MULTILINE)


class Needs(NamedTuple):
    groups: Sequence[str] = ()
    extras: Sequence[str] = ()
    files: Sequence[str] = ()
    packages: Sequence[str] = ()


def needs_of(folder: Folder, pyproject: Table) -> Needs:
    """The narrowest list wins: development lists also contain documentation tools, which are slow to install."""
    setup = folder.table("setup.py", _setup_arguments)
    groups = dig(pyproject, dict, "dependency-groups")
    extras = {
        *dig(pyproject, dict, "project", "optional-dependencies"),
        *dig(pyproject, dict, "tool", "poetry", "extras"),
        *dig(folder.table("setup.cfg"), dict, "options.extras_require"),
        *strings(setup, "extras_require"),
    }

    def named(names: Sequence[str]) -> Needs:
        files = (form.format(name) for name in names for form in (*_REQUIREMENT_FILES, *_MORE_REQUIREMENT_FILES))
        return Needs([*filter(groups.__contains__, names)], [*filter(extras.__contains__, names)], folder.has(*files))

    tox = _tox_needs(folder, pyproject, groups, extras)
    declared = named(_FOR_TESTS)
    choices = (
        declared._replace(extras=sorted({*declared.extras, *tox.extras})) if any(declared) else declared,
        tox,
        Needs(packages=_hatch_packages(pyproject) or _requirements(strings(setup, "tests_require"))),
        named(_FOR_DEVELOPMENT),
        Needs(packages=_poetry_packages(pyproject)),
    )
    return next(filter(any, choices), None) or _imported_extras(folder, pyproject)


def poetry_names(table: Table) -> list[str]:
    """Poetry's version ranges are not pip's, so only the names carry over. Paths and URLs do not."""
    from_index = (name for name, spec in table.items() if isinstance(spec, str) or dig(spec, str, "version"))
    return [name for name in from_index if name != "python"]


def _imported_extras(folder: Folder, pyproject: Table) -> Needs:
    """Extras whose every package a test imports. Without them, those tests skip themselves and guard nothing."""
    optional = dig(pyproject, dict, "project", "optional-dependencies")
    tests = folder.matching("test_*.py", "*_test.py", "conftest.py") if optional else []
    imported = {name.lower() for test in tests for name in _IMPORT.findall(folder.text(test))}
    modules = {extra: set(map(_module_of, strings(optional, extra))) for extra in optional}
    extras = [extra for extra, names in modules.items() if names and names <= imported]
    return Needs(extras=extras, files=folder.has("requirements.txt")) if extras else Needs()


def _module_of(requirement: str) -> str:
    return re.split(r"[^\w-]", requirement)[0].lower().replace("-", "_")


def _tox_needs(folder: Folder, pyproject: Table, groups: Table, extras: set[str]) -> Needs:
    env = dig(folder.table("tox.ini"), dict, "testenv") or dig(pyproject, dict, "tool", "tox", "env_run_base")
    env = env or dig(folder.table("tox.toml"), dict, "env_run_base")
    lines = strings(env, "deps")
    files = (re.sub(r"^-r *(\{tox\w+\}/)?", "", line) for line in lines if line.startswith("-r"))

    def listed(key: str, known: Container[str]) -> list[str]:
        names = [name.strip() for line in strings(env, key) if ":" not in line for name in line.split(",")]
        return [name for name in names if name in known]

    return Needs(
        listed("dependency_groups", groups), listed("extras", extras), folder.has(*files), _requirements(lines)
    )


def _hatch_packages(pyproject: Table) -> list[str]:
    envs = dig(pyproject, dict, "tool", "hatch", "envs")
    env = next((envs[name] for name in ("hatch-test", *_FOR_TESTS, "default") if name in envs), None)
    return _requirements(strings(env, "dependencies") + strings(env, "extra-dependencies"))


def _poetry_packages(pyproject: Table) -> list[str]:
    poetry = dig(pyproject, dict, "tool", "poetry")
    tables = (dig(poetry, dict, "group", name, "dependencies") for name in (*_FOR_TESTS, *_FOR_DEVELOPMENT))
    return poetry_names(next(filter(None, tables), dig(poetry, dict, "dev-dependencies")))


def _requirements(lines: Iterable[str]) -> list[str]:
    """Leaves out options, substitutions and tox's lines for single environments."""
    return list(filter(_REQUIREMENT.fullmatch, lines))


def _setup_arguments(source: str) -> dict[str, list[object]]:
    """The literal strings among the arguments of `setup()`; of a dictionary, its keys."""
    arguments: dict[str, list[object]] = {}
    module = ast.parse(source)
    constants = {ast.unparse(step.targets[0]): step.value for step in module.body if isinstance(step, ast.Assign)}
    for node in ast.walk(module):
        if isinstance(node, ast.keyword) and node.arg:
            value = constants.get(ast.unparse(node.value), node.value)
            items = getattr(value, "keys", None) or getattr(value, "elts", ())
            arguments[node.arg] = [item.value for item in items if isinstance(item, ast.Constant)]
    return arguments
