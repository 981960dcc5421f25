import os
import sys
from pathlib import Path

import pytest

from support import TOOLS


@pytest.fixture(autouse=True)
def real_tools(private_home, monkeypatch):
    folders = [Path(sys.executable).parent, TOOLS / "env/bin", os.environ["PATH"]]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))


@pytest.fixture
def with_check(empty):
    """Starts the project with the grep that `note` claims, and one more check, called `it`."""

    def start(check, files=None, **settings):
        return empty.start(checks={"docs": empty.docs_check, "it": check}, files=files, **settings)

    return start


@pytest.fixture
def artifacts():
    def of(project, check):
        folder = project.root / "receipts" / check["key"][:32] / f"{check['receipt']}.artifacts"
        return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    return of
