"""The commands that give a Python worktree a `.venv` of its own, without touching its tracked files."""

import re
import shlex
import shutil
import tomllib
from collections.abc import Iterator, Sequence

from changeloop.contract.detect import python_index
from changeloop.contract.detect.folder import Folder
from changeloop.contract.detect.python_needs import Needs, poetry_names
from changeloop.contract.tree_files import Table, dig, strings


def installer(folder: Folder) -> str:
    if folder.has("uv.lock"):
        return "uv"
    return "poetry" if folder.has("poetry.lock") and shutil.which("poetry") else "pip"


def commands(folder: Folder, pyproject: Table, needs: Needs, runner: Sequence[str]) -> list[str]:
    """`runner` is pytest and the plugins that its options need, which projects often leave unlisted."""
    tool = installer(folder)
    if tool == "pip":
        return _pip_commands(folder, pyproject, needs, runner)
    lock = folder.text(f"{tool}.lock")
    unlocked = [package for package in runner if f'name = "{package}"' not in lock]
    if tool == "poetry":
        install = ["poetry", "install", "--no-interaction", *_options("--extras", needs.extras)]
        install += _options("--with", _optional_poetry_groups(pyproject))
        rest = [shlex.join([".venv/bin/python", "-m", "pip", "install", *unlocked])] if unlocked else []
        return [f"POETRY_VIRTUALENVS_CREATE=true POETRY_VIRTUALENVS_IN_PROJECT=true {shlex.join(install)}", *rest]
    if unlocked:  # the tests' needs are kept outside the lock file
        unlocked = [*_options("-r", needs.files), *dict.fromkeys([*needs.packages, *unlocked])]
    rest = [shlex.join(["uv", "pip", "install", *unlocked])] if unlocked else []
    return [*_build_settings(folder, pyproject), _uv_sync(folder, pyproject, needs), *rest]


def is_package(folder: Folder, pyproject: Table) -> bool:
    tool = dig(pyproject, dict, "tool")
    if dig(tool, dict, "uv").get("package") is False or dig(tool, dict, "poetry").get("package-mode") is False:
        return False
    if "build-system" in pyproject or "poetry" in tool or folder.has("setup.py"):
        return True
    # Without a build system, setuptools builds it, and can only find a package under one of these names.
    name = dig(pyproject, str, "project", "name").replace("-", "_")
    return bool(name and (folder.has(f"{name}/__init__.py") or folder.matching("/src/*/__init__.py")))


def compiles_code(folder: Folder, pyproject: Table) -> bool:
    """Whether installing the project compiles some of its files."""
    build = folder.text("setup.py") + str(dig(pyproject, dict, "tool", "setuptools")) + _build_tools(pyproject)
    has_compiler = re.search(r"ext.modules|[Cc]ython|maturin|rust|scikit.build|meson", build)
    return bool(has_compiler and folder.matching("*.c", "*.cpp", "*.h", "*.pyx", "*.rs"))


def _uv_sync(folder: Folder, pyproject: Table, needs: Needs) -> str:
    words = ["uv", "sync", "--frozen", *_options("--extra", needs.extras)]
    words += _options("--group", [group for group in needs.groups if group != "dev"])
    if "workspace" in dig(pyproject, dict, "tool", "uv"):
        words.append("--all-packages")
    if compiles_code(folder, pyproject) and (name := dig(pyproject, str, "project", "name")):
        words += ["--reinstall-package", name]
    return shlex.join(words)


def _pip_commands(folder: Folder, pyproject: Table, needs: Needs, runner: Sequence[str]) -> list[str]:
    """uv does pip's work many times faster. The file is shared, so each machine chooses for itself."""
    listed = _dependencies(folder, pyproject, needs.extras)
    wanted = _pip_arguments(folder, pyproject, needs, runner, listed)
    upgrade = [".venv/bin/python -m pip install 'pip>=25.1'"] if needs.groups else []
    with_pip = _build_settings(folder, pyproject, "python3 -m venv --clear .venv")
    with_pip += [*upgrade, f".venv/bin/python -m pip install {wanted}"]
    if python_index.only_pip_knows(folder, pyproject):
        return with_pip
    if {"name", "version", "dependencies"} <= dig(pyproject, dict, "project").keys():
        # uv reads them from the file, so a change to them is tested as it will land.
        from_file = ["-r", "pyproject.toml", *_options("--extra", needs.extras)]
        wanted, spelled_out = _pip_arguments(folder, pyproject, needs, runner, from_file), wanted
        if wanted != spelled_out:
            with_pip[-1 - len(upgrade) :] = [".venv/bin/python -m pip install uv", f".venv/bin/uv pip install {wanted}"]
    with_uv = [*_build_settings(folder, pyproject, "uv venv --clear .venv"), f"uv pip install {wanted}"]
    fast, slow = ([f"  {step}" for step in steps] for steps in (with_uv, with_pip))
    return ["if command -v uv >/dev/null; then", *fast, "else", *slow, "fi"]


def _pip_arguments(folder: Folder, pyproject: Table, needs: Needs, runner: Sequence[str], own: list[str]) -> str:
    """`own` gives the dependencies of a project that is no package."""
    files, packages = list(needs.files), list(needs.packages)
    if is_package(folder, pyproject):
        words = ["-e", f".[{','.join(needs.extras)}]" if needs.extras else "."]
        files = files if any(needs) else folder.has("requirements.txt")
    else:
        words = []
        files = [*folder.has("requirements.txt", "requirements/base.txt")[:1], *files]
        packages += own
    packages += [name for name in runner if not any(re.match(rf"{name}(?![\w-])", listed) for listed in packages)]
    return shlex.join([*words, *_options("--group", needs.groups), *_options("-r", files), *packages])


def _dependencies(folder: Folder, pyproject: Table, extras: Sequence[str]) -> list[str]:
    optional = [line for extra in extras for line in strings(pyproject, "project", "optional-dependencies", extra)]
    poetry = poetry_names(dig(pyproject, dict, "tool", "poetry", "dependencies"))
    return [*strings(pyproject, "project", "dependencies"), *optional, *poetry, *_in_pipfile(folder)]


def _in_pipfile(folder: Folder) -> Iterator[str]:
    """Paths and URLs do not carry over."""
    pipfile = {} if folder.has("requirements.txt") else folder.table("Pipfile", tomllib.loads)
    for name, spec in (dig(pipfile, dict, "packages") | dig(pipfile, dict, "dev-packages")).items():
        if version := dig(spec, str) or dig(spec, str, "version"):
            extras = ",".join(strings(spec, "extras"))
            yield name + (extras and f"[{extras}]") + version.removeprefix("*")


def _build_settings(folder: Folder, pyproject: Table, *first: str) -> list[str]:
    """A repository made from a source archive has no tags, and tracks files that installing would rewrite."""
    steps = list(first)
    released = re.search(r"^Version: (\S+)", folder.text("PKG-INFO"), re.MULTILINE)
    if released and re.search(r"setuptools.scm|hatch.vcs", _build_tools(pyproject) + folder.text("setup.py")):
        steps.append(f"export SETUPTOOLS_SCM_PRETEND_VERSION={shlex.quote(released[1])}  # as in PKG-INFO")
    if folder.matching("*.egg-info/"):
        if not first:
            steps.append("uv venv --allow-existing .venv")
        steps.append(r"printf '[egg_info]\negg_base = .venv\n' > .venv/build.cfg")
        steps.append("export DIST_EXTRA_CONFIG=.venv/build.cfg  # leaves the tracked .egg-info alone")
    return steps


def _build_tools(pyproject: Table) -> str:
    return " ".join(strings(pyproject, "build-system", "requires"))


def _optional_poetry_groups(pyproject: Table) -> list[str]:
    groups = dig(pyproject, dict, "tool", "poetry", "group")
    return [name for name in groups if name.startswith(("test", "dev")) and dig(groups, dict, name).get("optional")]


def _options(option: str, values: Sequence[str]) -> list[str]:
    return [word for value in dict.fromkeys(values) for word in (option, value)]
