"""Every test runs in a private home, with no git configuration and no agent host of the machine's."""

import os
import signal

import pytest

from support import Project

_KEPT = ("PATH", "LANG", "PYTEST_CURRENT_TEST", "PYTEST_XDIST_WORKER", "RUSTUP_HOME", "CARGO_HOME", "JAVA_HOME")
_CARRIED = {"RUSTUP_HOME": "~/.rustup", "CARGO_HOME": "~/.cargo"}


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    for name, default in _CARRIED.items():
        if name not in os.environ and os.path.isdir(os.path.expanduser(default)):
            monkeypatch.setenv(name, os.path.expanduser(default))
    for name in set(os.environ).difference(_KEPT):
        monkeypatch.delenv(name)
    home = tmp_path_factory.mktemp("home")
    (home / ".gitconfig").write_text("[user]\nname = Ann\nemail = ann@example.com\n[gc]\nauto = 0\n")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    return home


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


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and every cl that a test interrupts would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--steps", type=int, default=60, help="the least number of steps of the state machine")
