"""Python projects. pytest runs them, as it runs `unittest` suites unchanged, unless they rely on Django's runner."""

import re

from changeloop.contract.detect import python_django, python_index, python_setup
from changeloop.contract.detect.ecosystem import REPORT, Check, Ecosystem
from changeloop.contract.detect.folder import Folder
from changeloop.contract.detect.python_needs import needs_of
from changeloop.contract.tree_files import Table, dig

MANIFESTS = (
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "requirements.txt",
    "requirements-dev.txt",
    "pytest.ini",
    "manage.py",
)

_ACTIVATE = ". .venv/bin/activate && "  # tests may start the project's own commands
_COLLECTED = ("test_*.py", "*_test.py")
_OTHER_TESTS = ("tests.py", "test.py", "*_tests.py", "test*.py")
_SAMPLES = ("examples", "example", "docs", "doc", "bench", "benchmark", "benchmarks", "vendor")
_PLUGINS = {
    "--cov": "pytest-cov",
    "-n": "pytest-xdist",
    "--timeout": "pytest-timeout",
    "asyncio_mode": "pytest-asyncio",
}


def detect(folder: Folder) -> Ecosystem:
    pyproject = folder.table("pyproject.toml")
    settings = _pytest_settings(folder, pyproject)
    plugins = [plugin for option, plugin in _PLUGINS.items() if re.search(rf"(?<![\w-]){option}\b", settings)]
    needs = needs_of(folder, pyproject)
    tool = python_setup.installer(folder)
    native = python_setup.compiles_code(folder, pyproject)
    prefix = "uv run --no-sync " if tool == "uv" else _ACTIVATE
    check, runner = _check(folder, settings, prefix)
    return Ecosystem(
        tool,
        check,
        has_tests=bool(folder.matching(*_COLLECTED, *_OTHER_TESTS) or settings) and not _defers(folder, pyproject),
        setup=python_setup.commands(folder, pyproject, needs, [*runner, *plugins]),
        tokens=folder.variables_in("requirements.txt", *needs.files),
        ignore=_made_files(folder, pyproject, native=native, coverage="pytest-cov" in plugins),
        unknown=_doubts(folder, pyproject, tool),
        suggestions=_linters(folder, pyproject, prefix),
    )


def _check(folder: Folder, settings: str, prefix: str) -> tuple[Check, list[str]]:
    """With the packages that run it."""
    script = python_django.manage_script(folder)
    if script and not python_django.uses_pytest(folder, settings):
        return python_django.own_runner(script, prefix), ["django"]
    pytest, runner = f"python -m pytest -q --continue-on-collection-errors --junitxml={REPORT}", ["pytest"]
    options = python_django.pytest_options(folder, script, settings)
    listed = python_django.manifests(folder)
    signs = r"(?i)django_settings_module|--ds\b|pytest.django"
    if options or re.search(signs, settings) or (script and re.search(signs, listed)):
        runner.append("pytest-django")
    pytest = " ".join([prefix + pytest, *options])
    if "pytest-django" in runner and re.search("psycopg|mysql", listed):
        # pytest-django adds this to the name of its database, which runs that overlap must not share.
        pytest = f'export TOX_PARALLEL_ENV="$CL_PORT" && {pytest}'
        pytest += python_django.without_reuse(_pytest_sections(folder, folder.table("pyproject.toml")))
    run = " ".join([pytest, *_collection_options(folder, settings)])
    return Check(run, "junit", f"{pytest} {{files}}"), runner


def _defers(folder: Folder, pyproject: Table) -> bool:
    """Whether the folder only contains settings for the projects inside it."""
    installs = "project" in pyproject or folder.has("requirements.txt", "uv.lock")
    inner = folder.matching("/*/pyproject.toml", "/*/*/pyproject.toml", "!test*/", "!example*/", "!doc*/")
    return bool(inner) and not installs and not python_setup.is_package(folder, pyproject)


def _pytest_settings(folder: Folder, pyproject: Table) -> str:
    return " ".join(str(section).replace("\\n", " ") for section in _pytest_sections(folder, pyproject))


def _pytest_sections(folder: Folder, pyproject: Table) -> list[Table]:
    sections = [dig(pyproject, dict, "tool", "pytest")]
    sections += [dig(folder.table(name), dict, "pytest") for name in ("pytest.toml", "pytest.ini", "tox.ini")]
    sections.append(dig(folder.table("setup.cfg"), dict, "tool:pytest"))
    return [section for section in sections if section]


def _collection_options(folder: Folder, settings: str) -> list[str]:
    tests = folder.matching(*_COLLECTED)
    tops = {test.partition("/")[0] for test in tests}
    samples = [name for name in _SAMPLES if name in tops and "testpaths" not in settings]
    options = [f"--ignore={name}" for name in samples]
    has_others = folder.matching("tests.py") if tests and folder.has("manage.py") else not tests
    if has_others and "python_files" not in settings and folder.matching(*_OTHER_TESTS):
        options.append("-o 'python_files=test*.py *_test.py *_tests.py'")
    return options


def _made_files(folder: Folder, pyproject: Table, *, native: bool, coverage: bool) -> list[str]:
    lines = [".venv/", "__pycache__/"]
    if python_setup.is_package(folder, pyproject):
        backend = dig(pyproject, str, "build-system", "build-backend") or "setuptools"
        if backend.startswith("setuptools"):
            lines.append("*.egg-info/")
    scm = dig(pyproject, dict, "tool", "setuptools_scm")
    hook = dig(pyproject, dict, "tool", "hatch", "build", "hooks", "vcs")
    versions = (dig(scm, str, "write_to"), dig(scm, str, "version_file"), dig(hook, str, "version-file"))
    lines += [f"/{file}" for file in versions if file]
    if native:
        lines += ["*.so", "/build/"]
    if coverage:
        lines += [".coverage", ".coverage.*", "coverage.xml", "htmlcov/"]
    if "hypothesis" in str(pyproject):
        lines.append(".hypothesis/")
    return lines


def _doubts(folder: Folder, pyproject: Table, tool: str) -> list[str]:
    unused = [name for name in folder.has("poetry.lock", "pdm.lock", "Pipfile.lock") if tool == "pip"]
    doubts = [f"`setup` does not follow the versions in {folder.prefix}{name}." for name in unused]
    if tool == "pip" and (place := python_index.only_pip_knows(folder, pyproject)):
        doubts.append(f"`setup` uses pip, because uv, which is faster, would not read the package index in {place}.")
    return doubts


def _linters(folder: Folder, pyproject: Table, prefix: str) -> dict[str, str]:
    tools = dig(pyproject, dict, "tool")
    linters = {}
    if "ruff" in tools or folder.has("ruff.toml", ".ruff.toml"):
        linters["lint"] = f"{prefix}ruff check ."
    if "mypy" in tools or folder.has("mypy.ini"):
        linters["types"] = f"{prefix}mypy" + ("" if "files" in dig(tools, dict, "mypy") else " .")
    return linters
