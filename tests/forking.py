"""Starting Python is most of the time of a short `cl` or pytest, so tests run both in forks of a warm process."""

import atexit
import gc
import io
import os
import pkgutil
import shlex
import socket
import subprocess
import sys
import tempfile
import traceback
from contextlib import ExitStack, chdir, redirect_stderr, redirect_stdout
from functools import cache
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import changeloop
from changeloop.__main__ import main

_SCRIPTS = Path(__file__).with_name("warm")
# A fork imports these itself. They are large and rare, or, as each loaded command does, they slow the others down.
_NOT_PRELOADED = ("agents.server", "teams.cluster", "teams.worker", "proof.builtin.", "report.", "cli.commands.")


def run_cl(args, cwd, env, stdin):
    """Gives the exit code, the output and the errors of a fork that leads its own group."""
    with ExitStack() as stack:
        streams = [stack.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8")) for _ in range(3)]
        streams[0].write(stdin)
        streams[0].seek(0)
        if not (child := os.fork()):
            _be_cl(args, cwd, env, streams)
        _, ending = os.waitpid(child, 0)
        for stream in streams:
            stream.seek(0)
        return os.waitstatus_to_exitcode(ending), streams[1].read(), streams[2].read()


def _be_cl(args, cwd, env, streams):
    code = 1
    try:
        os.setsid()
        for number, stream in enumerate(streams):
            os.dup2(stream.fileno(), number)
        sys.stdin, sys.stdout, sys.stderr = sys.__stdin__, sys.__stdout__, sys.__stderr__ = streams
        sys.argv = ["cl", *args]
        os.chdir(cwd)
        os.environ.update(env)
        tempfile.tempdir = None
        _forget()
        code = main()
    except BaseException:
        traceback.print_exc()
        sys.stderr.flush()
    finally:
        os._exit(code)


def preload_cl():
    for module in pkgutil.walk_packages(changeloop.__path__, "changeloop."):
        if not module.name.removeprefix("changeloop.").startswith(_NOT_PRELOADED):
            import_module(module.name)


def rehearse_cl(args, cwd):
    """Run `cl` in this process, so that every later fork finds its expressions compiled and its models built."""
    said = io.StringIO()
    with chdir(cwd), redirect_stdout(said), redirect_stderr(said), patch.object(sys, "argv", ["cl", *args]):
        main()  # if it is broken, the tests will say how
    _forget()
    gc.freeze()


def _forget():
    """What this process has found out, such as where a program is, must not reach a command."""
    for memo in _memos():
        memo.cache_clear()


@cache
def _memos():
    modules = [module for name, module in sys.modules.items() if name.startswith("changeloop.")]
    return {value for module in modules for value in vars(module).values() if hasattr(type(value), "cache_clear")}


@cache
def pytest_command():
    """Stands for `python -m pytest` in a check, for as long as this process lives."""
    folder = tempfile.TemporaryDirectory(prefix="pytest-")
    atexit.register(folder.cleanup)
    address = f"{folder.name}/socket"
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen()
        server = subprocess.Popen(
            [sys.executable, _SCRIPTS / "pytest_server.py"],
            env={"LANG": "C.UTF-8"},
            stdin=listener,
            stdout=subprocess.PIPE,
        )
    atexit.register(server.wait)
    atexit.register(server.terminate)
    return shlex.join([sys.executable, "-IS", str(_SCRIPTS / "pytest_client.py"), address, "pytest"])
