"""Django projects: whether their tests are written for Django's own runner or for pytest, and how to start them."""

import posixpath
import re
import shlex

from changeloop.contract import kinds
from changeloop.contract.detect.ecosystem import Check
from changeloop.contract.detect.folder import Folder
from changeloop.contract.tree_files import Table, dig, strings

_SETTINGS = re.compile(r"""DJANGO_SETTINGS_MODULE["']\]?\s*[,=]\s*["']([\w.]+)["']""")
_NOT_THE_PROJECTS = ("!/test*/", "!/example*/", "!/demo*/", "!/doc*/", "!/sample*/", "!/sandbox*/")


def manage_script(folder: Folder) -> str:
    """A library's `manage.py` for its examples does not count, nor one of several."""
    found = folder.has("manage.py") or folder.matching("/*/manage.py", *_NOT_THE_PROJECTS)
    return found[0] if len(found) == 1 and "django" in folder.text(found[0]).lower() else ""


def uses_pytest(folder: Folder, pytest_settings: str) -> bool:
    if pytest_settings or folder.matching("conftest.py") or re.search("pytest.django", manifests(folder)):
        return True
    tests = folder.matching("test*.py", "*_test.py")
    return any(re.search(r"(?m)^(import pytest|from pytest|def test_)", folder.text(test)) for test in tests)


def manifests(folder: Folder) -> str:
    """The text of the folder's own, in lower case."""
    names = folder.matching(*kinds.DEPENDENCY_MANIFESTS, "!/*/*", "/requirements/*.txt")
    return "\n".join(map(folder.text, names)).lower()


def own_runner(script: str, prefix: str) -> Check:
    """Django looks for tests below the working folder."""
    home = posixpath.dirname(script)
    command = "python manage.py test --noinput --testrunner changeloop_django.Runner"
    enter = f"cd {shlex.quote(f'./{home}')} && " if home else ""
    run = f"{prefix}{enter}{command}" if prefix.endswith("&& ") else f"{enter}{prefix}{command}"
    return Check(run, "django", f"{run} {{files}}")


def pytest_options(folder: Folder, script: str, pytest_settings: str) -> list[str]:
    """What pytest-django needs, where the project leaves it to each person's shell."""
    configured = pytest_settings + "".join(map(folder.text, folder.matching("conftest.py")))
    module = _SETTINGS.search(folder.text(script))
    if not module or re.search(r"(?i)django_settings_module|--ds\b|settings\.configure", configured):
        return []
    home = posixpath.dirname(script)
    path = ["-o", shlex.quote(f"pythonpath={shlex.quote(home)}")] if home and "pythonpath" not in configured else []
    return [f"--ds={module[1]}", *path]


def without_reuse(pytest_sections: list[Table]) -> str:
    """`--reuse-db` would leave a database behind for each run, and no option turns it off."""
    for section in pytest_sections:
        table = dig(section, dict, "ini_options") or section
        options = shlex.join(map(str, dig(table, list, "addopts"))) or " ".join(strings(table, "addopts"))
        if "--reuse-db" in options:
            return " -o " + shlex.quote(f"addopts={options.replace('--reuse-db', '').strip()}")
    return ""
