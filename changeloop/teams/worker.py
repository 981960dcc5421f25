"""A worker's side of a cluster. Each job runs in a process of its own, with the same runner as anywhere else."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from pathlib import Path
from typing import NamedTuple

from changeloop import __version__
from changeloop.errors import Refusal
from changeloop.git import transfer
from changeloop.git.process import Git
from changeloop.proof import keys
from changeloop.proof.job import Job
from changeloop.proof.outcome import Outcome, RunResult
from changeloop.proof.runner import LocalExecutor
from changeloop.sandbox.environment import Variables
from changeloop.sandbox.secrets import redactor_for
from changeloop.store.locks import Locks
from changeloop.store.project import Project

_POOL = 64  # Dask limits the jobs here, by its threads


class Order(NamedTuple):
    version: str
    repository: str
    job: Job
    packed: bytes


def carry_out(order: Order, variables: Variables, values: dict[str, str]) -> RunResult:
    """The variables in the key have the caller's values. All others are the worker's own."""
    import distributed

    if order.version != __version__:
        return _error(f"the worker has changeloop {__version__}, and the caller {order.version}")
    here = distributed.get_worker()
    own = variables.keyed_values()
    env = {name: value for name, value in os.environ.items() if name not in own} | values
    command = [sys.executable, "-c", f"import {__name__} as worker; worker.main()"]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, cwd=here.local_directory, env=env, stdin=pipe, stdout=pipe, start_new_session=True
    ) as process:
        assert process.stdin
        assert process.stdout
        pickle.dump(order, process.stdin)
        process.stdin.flush()
        told = process.stdout.read()
    result: RunResult = pickle.loads(told) if told else _error("its process on the worker died")
    return result._replace(worker=(result.worker or {}) | {"address": here.address})


def main() -> None:
    order: Order = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_die_with_the_worker, daemon=True).start()
    try:
        result = _execute(order)
    except (Refusal, OSError) as error:
        result = _error(f"the worker could not run it: {error}")
    pickle.dump(result, sys.stdout.buffer)


def _die_with_the_worker() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGKILL)


def _execute(order: Order) -> RunResult:
    folder = Path("changeloop", order.repository).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    with Locks(folder.parent).hold(f"{folder.name}.lock"):
        Git(folder).run("init", "--quiet", f"--object-format={'sha1' if len(order.job.tree) == 40 else 'sha256'}")
        transfer.unpack(Git(folder), order.packed)
    project = Project(folder)
    job = order.job._replace(config=order.job.config._replace(sandboxes=None))
    redactor = redactor_for(project, job.config)
    outputs = keys.tool_outputs(project, job.config, job.name, job.tree, job.parent)
    worker = {"tools": {command: output and redactor(output) for command, output in outputs.items()}}
    if difference := _difference(project, job):
        return _error(f"the worker is not what the key names: {difference}")._replace(worker=worker)
    return LocalExecutor(project, _POOL).execute(job)._replace(worker=worker)


def _difference(project: Project, job: Job) -> str:
    """A receipt under the caller's key is true only if the key comes out the same here."""
    key = keys.key_of(project, job.config, job.name, job.tree, job.parent, job.files)
    asked = job.key.parts._replace(change="", base="")
    if asked == key.parts:
        return ""
    last = keys.LastRun(job.tree, asked, key.programs)
    return keys.why_different(project, job.config, job.name, last, job.tree, key) or "its inputs changed"


def _error(cause: str) -> RunResult:
    return RunResult(Outcome("error", cause))
