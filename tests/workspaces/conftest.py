import os
import shutil

import pytest

from changeloop.contract import needs, parts, patterns
from changeloop.contract.schema import Check, Config
from changeloop.store.project import Project

from support import TOOLS, write


@pytest.fixture
def tool(monkeypatch):
    """Skips the test unless these programs are installed."""
    folders = [TOOLS / "node_modules/.bin", TOOLS / "env/bin", TOOLS / "uv/bin", os.environ["PATH"]]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))
    monkeypatch.setenv("GOCACHE", str(TOOLS / "go-cache"))
    monkeypatch.setenv("npm_config_offline", "true")

    def require(*names):
        for name in names:
            if not shutil.which(name):
                pytest.skip(f"{name} is not installed; .ci/tools installs it")

    return require


@pytest.fixture
def commit(empty):
    def files_on_main(files):
        empty.git("init", "-q", "-b", "main")
        write(empty.root, files)
        empty.git("add", ".")
        empty.git("commit", "-q", "--allow-empty", "-m", "Edit")
        return empty

    return files_on_main


@pytest.fixture
def sees(empty):
    """The files, with their contents, that the check of a package gets of the last commit."""

    def files_of(package, **settings):
        project, tree = Project(empty.root), empty.git("rev-parse", "HEAD^{tree}")
        check = Check("true", package=package, **settings)
        part = needs.of_check(project, Config(1, {"unit": check}), check, tree).part
        return patterns.files_of(project, parts.cut(project, tree, part))

    return files_of
