"""Python projects. pytest runs them all, as it runs `unittest` suites unchanged."""

import re

from changeloop.contract.detect import python_setup
from changeloop.contract.detect.ecosystem import REPORT, Check, Ecosystem
from changeloop.contract.detect.folder import Folder, Table, dig
from changeloop.contract.detect.python_needs import needs_of

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "requirements-dev.txt", "pytest.ini")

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
    pyproject = folder.toml("pyproject.toml")
    settings = _pytest_settings(folder, pyproject)
    plugins = [plugin for option, plugin in _PLUGINS.items() if re.search(rf"(?<![\w-]){option}\b", settings)]
    needs = needs_of(folder, pyproject)
    tool = python_setup.installer(folder)
    native = python_setup.native_sources(folder, pyproject)
    manifests = folder.has(*MANIFESTS[:4], f"{tool}.lock", ".python-version", *needs.files)
    prefix = "uv run --no-sync " if tool == "uv" else _ACTIVATE
    pytest = f"{prefix}python -m pytest -q --continue-on-collection-errors --junitxml={REPORT}"
    return Ecosystem(
        tool,
        Check(" ".join([pytest, *_collection_options(folder, settings)]), "junit", f"{pytest} {{files}}"),
        has_tests=bool(folder.matching(*_COLLECTED, *_OTHER_TESTS) or settings) and not _defers(folder, pyproject),
        setup=python_setup.commands(folder, pyproject, needs, ["pytest", *plugins]),
        inputs=[*(f"/{name}" for name in manifests), *native],
        ignore=_made_files(folder, pyproject, native=bool(native), coverage="pytest-cov" in plugins),
        unknown=_doubts(folder, tool, settings),
        suggestions=_linters(folder, pyproject, prefix),
    )


def _defers(folder: Folder, pyproject: Table) -> bool:
    """Whether the folder only holds settings for the projects inside it."""
    installs = "project" in pyproject or folder.has("requirements.txt", "uv.lock")
    inner = folder.matching("/*/pyproject.toml", "/*/*/pyproject.toml", "!test*/", "!example*/", "!doc*/")
    return bool(inner) and not installs and not python_setup.is_package(folder, pyproject)


def _pytest_settings(folder: Folder, pyproject: Table) -> str:
    sections = (
        dig(pyproject, dict, "tool", "pytest"),
        dig(folder.toml("pytest.toml"), dict, "pytest"),
        dig(folder.ini("pytest.ini"), dict, "pytest"),
        dig(folder.ini("tox.ini"), dict, "pytest"),
        dig(folder.ini("setup.cfg"), dict, "tool:pytest"),
    )
    return " ".join(str(section).replace("\\n", " ") for section in sections if section)


def _collection_options(folder: Folder, settings: str) -> list[str]:
    tests = folder.matching(*_COLLECTED)
    tops = {test.partition("/")[0] for test in tests}
    samples = [name for name in _SAMPLES if name in tops and "testpaths" not in settings]
    options = [f"--ignore={name}" for name in samples]
    if not tests and "python_files" not in settings and folder.matching(*_OTHER_TESTS):
        options.append("-o 'python_files=test*.py *_test.py *_tests.py'")
    return options


def _made_files(folder: Folder, pyproject: Table, *, native: bool, coverage: bool) -> list[str]:
    lines = [".venv/", "__pycache__/"]
    if python_setup.is_package(folder, pyproject):
        backend = dig(pyproject, str, "build-system", "build-backend") or "setuptools"
        lines += ["*.egg-info/"] if backend.startswith("setuptools") else []
    scm = dig(pyproject, dict, "tool", "setuptools_scm")
    hook = dig(pyproject, dict, "tool", "hatch", "build", "hooks", "vcs")
    versions = (dig(scm, str, "write_to"), dig(scm, str, "version_file"), dig(hook, str, "version-file"))
    lines += [f"/{file}" for file in versions if file]
    lines += ["*.so", "/build/"] if native else []
    lines += [".coverage", ".coverage.*", "coverage.xml", "htmlcov/"] if coverage else []
    return lines + ([".hypothesis/"] if "hypothesis" in str(pyproject) else [])


def _doubts(folder: Folder, tool: str, settings: str) -> list[str]:
    unused = [name for name in folder.has("poetry.lock", "pdm.lock", "Pipfile.lock") if tool == "pip"]
    doubts = [f"`setup` does not follow the versions in {folder.prefix}{name}." for name in unused]
    if folder.has("manage.py") and "django_settings_module" not in settings.lower():
        doubts.append("Django's tests need pytest-django and DJANGO_SETTINGS_MODULE to run under pytest.")
    return doubts


def _linters(folder: Folder, pyproject: Table, prefix: str) -> dict[str, str]:
    tools = dig(pyproject, dict, "tool")
    linters = {}
    if "ruff" in tools or folder.has("ruff.toml", ".ruff.toml"):
        linters["lint"] = f"{prefix}ruff check ."
    if "mypy" in tools or folder.has("mypy.ini"):
        linters["types"] = f"{prefix}mypy" + ("" if "files" in dig(tools, dict, "mypy") else " .")
    return linters
