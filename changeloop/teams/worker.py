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
from changeloop.contract.record import as_data, as_model
from changeloop.errors import Refusal
from changeloop.git import transfer
from changeloop.git.process import Git
from changeloop.proof import keys, runner
from changeloop.proof.job import Job
from changeloop.proof.runner import Seen
from changeloop.sandbox import scratch
from changeloop.store import locks
from changeloop.store.project import Project

_POOL = 64  # Dask limits the jobs here, by its threads


class Order(NamedTuple):
    version: str
    repository: str
    job: Job
    packed: bytes


def carry_out(order: Order, variables: dict[str, str | None]) -> Seen:
    """Of the caller's environment, only `variables` come along."""
    import distributed

    if order.version != __version__:
        return Seen.of_error(f"the worker has changeloop {__version__}, and the caller {order.version}")
    here = distributed.get_worker()
    inherited = {name: value for name, value in os.environ.items() if name not in keys.ALWAYS_KEYED}
    env = {name: value for name, value in (inherited | variables).items() if value is not None}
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
    seen: Seen = pickle.loads(told) if told else Seen.of_error("its process on the worker died")
    return seen._replace(worker=seen.worker | {"address": here.address})


def main() -> None:
    order: Order = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_die_with_the_worker, daemon=True).start()
    try:
        seen = _see(order)
    except (Refusal, OSError) as error:
        seen = Seen.of_error(f"the worker could not run it: {error}")
    pickle.dump(seen, sys.stdout.buffer)


def _die_with_the_worker() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGKILL)


def _see(order: Order) -> Seen:
    folder = Path("changeloop", order.repository).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    with locks.brief(folder.with_suffix(".lock")):
        Git(folder).run("init", "--quiet", f"--object-format={'sha1' if len(order.job.tree) == 40 else 'sha256'}")
        transfer.unpack(Git(folder), order.packed)
    project = Project(folder)
    job = order.job._replace(config=as_model(as_data(order.job.config) | {"sandboxes": None}))
    tools, difference = _compared(project, job)
    if difference:
        return Seen.of_error(f"the worker is not what the key names: {difference}")._replace(worker={"tools": tools})
    return runner.see(project, job, _POOL)._replace(worker={"tools": tools})


def _compared(project: Project, job: Job) -> tuple[dict[str, str | None], str]:
    """A receipt under the caller's key is true only if the key comes out the same here."""
    with scratch.borrowed(project, job.config, job.tree, _POOL) as worktree:
        if job.check.tools:
            worktree.hold(job.tree, job.parent, project.state / f"{worktree.name}.log")
        key = keys.key_of(project, job.config, job.name, job.tree, worktree.path, job.files)
        tools = keys.tool_outputs(job.check, worktree.path)
    asked = {"tree": job.tree, "parts": {part: job.key.parts.get(part) for part in key.parts}}
    if asked["parts"] == key.parts:
        return tools, ""
    return tools, keys.why_different(project, job.config, job.name, asked, job.tree, key) or "its inputs changed"
