"""Runs the real pytest for `pytest_client.py`, each time in a new fork, since starting is most of a short run.

Its standard input is the socket on which it listens. It ends when the test process does.
"""

import gc
import io
import marshal
import os
import select
import signal
import socket
import sys
import tempfile
import threading
from contextlib import redirect_stdout

import pytest


def warm_up():
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
        pytest.main(["--disable-plugin-autoload", "-p", "no:cacheprovider", f"--junitxml={folder}/report", folder])
    gc.freeze()


def end_with(client):
    """cl ends a check by killing its process group, which the client is in and this fork is not."""
    client.recv(1)
    os.killpg(0, signal.SIGKILL)


def run_for(client):
    os.setsid()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    _, streams, _, _ = socket.recv_fds(client, 1, 3)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    folder, env, args = marshal.load(client.makefile("rb"))
    threading.Thread(target=end_with, args=[client], daemon=True).start()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None
    sys.path[:1] = [folder, *filter(None, env.get("PYTHONPATH", "").split(os.pathsep))]  # as `python -m` has it
    sys.argv[1:] = args
    code = pytest.main()
    sys.stdout.flush()
    client.sendall(bytes([code]))


def serve():
    listener = socket.socket(fileno=os.dup(0))
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while select.select([listener, sys.stdout], [], [])[0] == [listener]:  # stdout is ready once nobody reads it
        client, _ = listener.accept()
        if not os.fork():
            try:
                listener.close()
                run_for(client)
            finally:
                os._exit(0)
        client.close()


if __name__ == "__main__":
    warm_up()
    serve()
