import os

import pytest

from support import write


@pytest.fixture
def one_check(empty):
    """Starts the project with one check, `docs`, and opens the change `note`. Gives its sandbox."""

    def start(files=None, setup=None, **check):
        return empty.start({"docs": check}, files, **({"setup": setup} if setup else {})).note()

    return start


@pytest.fixture
def verdict(empty):
    """Proves `note`, and gives what it says of the check."""
    return lambda *args: empty.cl("prove", "note", *args, expect=None).check("docs")


@pytest.fixture
def install(empty, monkeypatch):
    """Puts a shell script first on the PATH."""

    def program(name, body, folder="bin"):
        write(empty.base / folder, {name: f"#!/bin/sh\n{body}\n"})
        (empty.base / folder / name).chmod(0o755)
        if str(empty.base / folder) not in os.environ["PATH"].split(os.pathsep):
            monkeypatch.setenv("PATH", f"{empty.base / folder}{os.pathsep}{os.environ['PATH']}")

    return program
