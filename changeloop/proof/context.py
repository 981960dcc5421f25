"""Where a job's commands run: a scratch cut to its inputs, its variables, a port, a service and isolation."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from changeloop.contract import kinds, needs, parts
from changeloop.contract.parts import Part
from changeloop.proof import ports, service, teardown
from changeloop.proof.job import Job
from changeloop.proof.outcome import CannotRun
from changeloop.proof.reports import django
from changeloop.proof.reports.text import LIMIT_MIB
from changeloop.sandbox import checkout, editable, environment, isolation, shell, stages
from changeloop.sandbox.output import Output
from changeloop.sandbox.scratch import Scratch
from changeloop.store.project import Project


class RunContext:
    def __init__(self, project: Project, job: Job, scratch: Scratch, folder: Path) -> None:
        self.project = project
        self.job = job
        self.scratch = scratch
        self.folder = folder
        self.variables = environment.of_check(job.check)
        self.log = Output(LIMIT_MIB << 20 if job.check.report else 0)
        self.service_log = Output()  # apart from the log, which some report readers parse
        self.teardown_log = Output()
        self.kept: dict[str, bytes] = {}  # the artifacts that cl makes itself
        self.part: Part | None = None  # of the tree that is in the scratch
        self.setup_read_everything = False
        self._output = folder / "out"  # the only part of the folder that an isolated command may write
        self.artifacts = self._output / "artifacts"
        self.report = self._output / ("report.xml" if job.check.report == "junit" else "report.json")
        self.artifacts.mkdir(parents=True, exist_ok=True)

    @contextmanager
    def nested(self, job: Job, name: str) -> Iterator["RunContext"]:
        """The same scratch, for a run that this job needs for its own verdict."""
        other = RunContext(self.project, job, self.scratch, self.folder / name)
        try:
            yield other
        finally:
            self.setup_read_everything |= other.setup_read_everything

    def hold(self, tree: str) -> None:
        """Fill the scratch with what the check may see of a tree, and set it up."""
        job = self.job
        if job.sees_everything or not kinds.reads_tree(job.check):
            self.part = parts.part_of(self.project, tree, ["**"])
        else:
            self.part = needs.of_check(self.project, job.config, job.check, tree).part
        output = Output()
        try:
            self.setup_read_everything |= stages.hold(
                self.scratch, job.config, tree, job.parent, self.part, output, job.check
            )
        except stages.SetupFailed as failure:
            self.log.say(output.text())
            raise CannotRun(failure.cause, "setup") from failure

    def require_own_code(self, command: str | list[str]) -> None:
        roots = checkout.roots(self.project, self.job.config)
        if trap := editable.find_trap(command, self.scratch.path, self.variables.environment(), roots):
            raise CannotRun(f"it would test other code than the tree under proof: {trap}. {editable.FIX}")

    def run(
        self, command: str | list[str], timeout: float, *, stdin: Path | None = None, stdout: Output | None = None
    ) -> shell.Ending:
        wiring = shell.Wiring(stdin, stdout, self._isolation())
        with self._environment() as env:
            return shell.run(command, self.scratch.path, env, self.log, timeout, wiring)

    def _isolation(self) -> list[str]:
        if not self.job.check.isolate:
            return []
        if obstacle := isolation.obstacle():
            raise CannotRun(f"it asks for `isolate`, and {obstacle}")
        return isolation.wrapper(self.scratch.path, self._output, [self.project.common])

    @contextmanager
    def _environment(self) -> Iterator[Mapping[str, str]]:
        with ExitStack() as stack:
            port = stack.enter_context(ports.free_port(self.project))
            own = {"CL_REPORT": str(self.report), "CL_PORT": str(port), "CL_ARTIFACTS": str(self.artifacts)}
            env = self.variables.environment(**own, CL_RUN_ID=f"cl_{os.urandom(6).hex()}")
            if self.job.check.report == "django":
                django.offer_runner(self._output / "python", env)
            if command := self.job.check.teardown:
                argv = [*self._isolation(), *shell.argv_of(command, env)]
                stack.enter_context(teardown.afterwards(argv, self.scratch.path, env, self.teardown_log))
            if server := self.job.check.service:
                self.require_own_code(server.run)
                stack.enter_context(service.serving(server, self.scratch.path, env, self.service_log))
            yield env
