"""Every test runs in a private home, with no git configuration and no agent host of the machine's."""

import os
import shutil
import signal
import subprocess
from copy import deepcopy

import forking
import pytest

from support import Project

_KEPT = ("PATH", "LANG", "PYTEST_CURRENT_TEST", "PYTEST_XDIST_WORKER", "RUSTUP_HOME", "CARGO_HOME", "JAVA_HOME")
_CARRIED = {"RUSTUP_HOME": "~/.rustup", "CARGO_HOME": "~/.cargo"}
_GIT_CONFIG = "[user]\nname = Ann\nemail = ann@example.com\n[gc]\nauto = 0\n[maintenance]\nauto = false\n"


def _move_into(home, monkeypatch):
    for name, default in _CARRIED.items():
        if name not in os.environ and os.path.isdir(os.path.expanduser(default)):
            monkeypatch.setenv(name, os.path.expanduser(default))
    for name in set(os.environ).difference(_KEPT):
        monkeypatch.delenv(name)
    (home / ".gitconfig").write_text(_GIT_CONFIG)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("LANG", "C.UTF-8")


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    _move_into(home, monkeypatch)
    return home


@pytest.fixture(scope="session", autouse=True)
def _warm_cl(tmp_path_factory):
    forking.preload_cl()
    with pytest.MonkeyPatch.context() as monkeypatch:
        _move_into(tmp_path_factory.mktemp("home"), monkeypatch)
        project = Project(tmp_path_factory.mktemp("rehearsal")).start()
        project.change()
        forking.rehearse_cl(["prove", "round"], project.root)
        forking.rehearse_cl(["accept", "round", "--yes"], project.root)


@pytest.fixture
def empty(tmp_path):
    """A folder that is no repository yet."""
    return Project(tmp_path)


@pytest.fixture
def project(empty):
    """A small Python project whose checks are pytest (`unit`) and a grep (`docs`)."""
    return empty.start()


@pytest.fixture
def quick(empty):
    """The same project with only the grep, for tests that need no test runner."""
    return empty.start(checks={"docs": empty.docs_check})


@pytest.fixture(scope="session")
def _built():
    return {}


@pytest.fixture
def shared(_built, private_home, tmp_path_factory):
    """`shared(build)` is `build(empty)`, which runs once. Each test gets a new copy of its files and of its home."""

    def copy_of(build):
        if build not in _built:
            place, saved = tmp_path_factory.mktemp("shared"), tmp_path_factory.mktemp("saved")
            _built[build] = place, saved, build(Project(place))
            _copy(place, saved / "place")
            _copy(private_home, saved / "home")
        # Worktrees and configs name their own paths, so every copy takes the place of the last.
        place, saved, value = _built[build]
        shutil.rmtree(place)
        _copy(saved / "place", place)
        _copy(saved / "home", private_home)
        return deepcopy(value)

    return copy_of


def _copy(source, target):
    subprocess.run(["cp", "-Rp", f"{source}/.", target], check=True)


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and every cl that a test interrupts would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--steps", type=int, default=60, help="the least number of steps of the state machine")
    parser.addoption("--histories", type=int, default=6, help="the number of histories that are proven warm and cold")
