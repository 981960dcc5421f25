"""The place where a job's commands run: a scratch, a folder for what they write, a port, a service and walls."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from changeloop.git import trees
from changeloop.proof import ports
from changeloop.proof.job import Job
from changeloop.proof.outcome import CannotRun
from changeloop.sandbox import checkout, editable, isolation, shell
from changeloop.sandbox.scratch import Scratch
from changeloop.store.project import Project


class Station(NamedTuple):
    project: Project
    job: Job
    scratch: Scratch
    folder: Path

    @property
    def log(self) -> Path:
        return self.folder / "log"

    @property
    def service_log(self) -> Path:
        """Apart from the log, which some report readers parse."""
        return self.folder / "service.log"

    @property
    def output(self) -> Path:
        """The only part of the folder that an isolated command may write."""
        return self.folder / "out"

    @property
    def artifacts(self) -> Path:
        return self.output / "artifacts"

    @property
    def kept(self) -> Path:
        """The artifacts that cl writes itself, out of an isolated command's reach."""
        return self.folder / "kept"

    @property
    def report(self) -> Path:
        return self.output / ("report.xml" if self.job.check.report == "junit" else "report.json")

    def prepare(self) -> None:
        self.artifacts.mkdir(parents=True, exist_ok=True)
        self.log.touch()

    def say(self, text: str) -> None:
        with self.log.open("a", encoding="utf-8", errors="replace") as log:
            log.write(text.rstrip("\n") + "\n")

    def keep(self, name: str, content: bytes) -> None:
        self.kept.mkdir(exist_ok=True)
        (self.kept / Path(name).name).write_bytes(content)

    def for_another(self, job: Job, name: str) -> "Station":
        """The same scratch, for a run that the job needs for its own verdict."""
        other = self._replace(job=job, folder=self.folder / name)
        other.prepare()
        return other

    def hold(self, tree: str) -> str:
        """Make the scratch hold a tree, set up. Gives the tree that it holds then, which an audit strips."""
        if failure := self.scratch.hold(tree, self.job.parent, self.log):
            raise CannotRun(failure)
        if self.job.stripped:
            tree = trees.edited(self.project.git, tree, dict.fromkeys(self.job.stripped))
            checkout.fill(self.scratch.path, tree)
        return tree

    def require_own_code(self, command: str | list[str]) -> None:
        roots = checkout.roots(self.project, self.job.config)
        if trap := editable.find_trap(command, self.scratch.path, shell.environment(), roots):
            raise CannotRun(f"it would test other code than the tree under proof: {trap}. {editable.FIX}")

    def run(
        self, command: str | list[str], timeout: float, *, stdin: Path | None = None, stdout: Path | None = None
    ) -> shell.Ending:
        wiring = shell.Wiring(stdin, stdout, self._walls())
        with self._environment() as env:
            return shell.run(command, self.scratch.path, env, self.log, timeout, wiring)

    def _walls(self) -> list[str]:
        if not self.job.check.isolate:
            return []
        if obstacle := isolation.obstacle():
            raise CannotRun(f"it asks for `isolate`, and {obstacle}")
        return isolation.wrapper(self.scratch.path, self.output, [self.project.common])

    @contextmanager
    def _environment(self) -> Iterator[Mapping[str, str]]:
        with ExitStack() as stack:
            port = stack.enter_context(ports.free_port(self.project))
            env = shell.environment(CL_REPORT=str(self.report), CL_PORT=str(port), CL_ARTIFACTS=str(self.artifacts))
            if service := self.job.check.service:
                from changeloop.proof.service import serving

                self.require_own_code(service.run)
                stack.enter_context(serving(service, self.scratch.path, env, self.service_log))
            yield env
