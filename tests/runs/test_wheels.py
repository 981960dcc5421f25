"""A package of the project that uv installs as a copy is always built from the tree under proof."""

import os
import shutil
import sys

import pytest

from support import TOOLS, write

# It needs nothing from a registry.
BUILT_BY_UV = '[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n'
APP = '[project]\nname = "app"\nversion = "1"\ndependencies = ["money"]\n[tool.uv.sources]\nmoney = {}\n'
BY_PATH = APP.format('{path = "money"}')
AS_MEMBER = APP.format("{workspace = true, editable = false}") + '[tool.uv.workspace]\nmembers = ["money"]\n'


@pytest.mark.parametrize(
    ("manifest", "setup", "options"),
    [(BY_PATH, "cd api && uv sync", "--no-sync"), (BY_PATH, "true", ""), (AS_MEMBER, "cd api && uv sync", "--no-sync")],
    ids=["by the setup", "by the check", "in a workspace below the root"],
)
def test_an_edit_reaches_the_installed_copy(one_check, verdict, monkeypatch, manifest, setup, options):
    monkeypatch.setenv("PATH", f"{TOOLS}/uv/bin{os.pathsep}{os.environ['PATH']}")
    if not shutil.which("uv"):
        pytest.skip("uv is not installed")
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_PYTHON", sys.executable)
    files = {
        ".gitignore": ".venv/\nuv.lock\n",
        "api/pyproject.toml": manifest,
        "api/money/pyproject.toml": f'[project]\nname = "money"\nversion = "1"\n{BUILT_BY_UV}',
        "api/money/src/money/__init__.py": "",
    }
    sandbox = one_check(files, {"run": setup}, run=f"cd api && uv run {options} python -I -c 'import money'")
    assert verdict("-j", "1")["status"] == "pass"
    write(sandbox, {"api/money/src/money/__init__.py": "raise SystemExit(1)\n"})
    assert verdict("-j", "1")["status"] == "fail"
