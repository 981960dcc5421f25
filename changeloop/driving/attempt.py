"""One attempt: an agent's process from its start to its end, watched against the budget."""

import subprocess
import time
from contextlib import suppress

from changeloop.change import budget, questions, registry, runs, words
from changeloop.change.answers import Attempt, AttemptEnding
from changeloop.change.decisions import Decisions
from changeloop.change.position import Position
from changeloop.contract import kinds
from changeloop.driving import processes
from changeloop.driving.agent import Agent, is_rate_limited, launch_of
from changeloop.driving.monitor import Monitor, seconds_since
from changeloop.driving.session_file import SessionFile
from changeloop.driving.transcript import Transcript, cleaned
from changeloop.report import formatting, usage
from changeloop.sandbox import shell
from changeloop.store import files, ledger, records
from changeloop.store.project import Project

_TICK_SECONDS = 0.1
_BEAT_SECONDS = 1
_REST_FOR_EACH_SECOND_OF_WORK = 20  # redacting a long log takes a while
_SECONDS_AFTER_A_QUESTION = 20  # for the agent to end by itself


class AgentRun:
    def __init__(self, project: Project, position: Position, agent: Agent, monitor: Monitor) -> None:
        self._project, self._position, self._agent, self._monitor = project, position, agent, monitor
        self._name = position.change.id
        self._redact = words.redactor(project, position)
        self._transcript = Transcript()
        self._saved = SessionFile(str(agent))
        self._earlier_usage = usage.names_in_use(project, self._name)
        self._allowed = budget.seconds_left(project, self._name, position.policy)
        number = max((each.number for each in runs.attempts_of(project, self._name)), default=0) + 1
        self._attempt = Attempt(number, self._redact(kinds.command_text(agent)), records.now())
        self._label = f"the agent on {self._name}"
        self._start = self._next_beat = self._next_log = time.monotonic()
        self._asked_at: float | None = None
        self._is_interrupted = False
        self._reports_counted = 0
        self._bytes_kept = -1

    def run(self, brief: str) -> Attempt:
        """An interrupt is raised again, once the agent has ended and all that it did is kept."""
        attempt, code = self._attempt, None
        ending: AttemptEnding | None = "interrupted"
        self._monitor.show(attempt=attempt.number, agent=attempt.agent, phase="working", seconds=0)
        self._project.progress.started(self._label, f"attempt {attempt.number}, {attempt.agent}", 0)
        try:
            with processes.ending_all(self._monitor.runner.token):
                ending, code = self._execute(self._redact(brief))
        finally:
            self._transcript.close()
            self._finish(ending, code)
        if self._is_interrupted:
            raise KeyboardInterrupt
        return self._attempt

    def _execute(self, brief: str) -> tuple[AttemptEnding | None, int]:
        dollars_left = budget.dollars_left(self._project, self._name, self._position.policy)
        argv, env = launch_of(self._position, self._agent, dollars_left)
        own = {processes.MARK: self._monitor.runner.token, "CL_CHANGE": self._name}
        env = env | own | {"CL_ATTEMPT": str(self._attempt.number)}
        with shell.private_folder() as folder:
            (folder / "brief").write_bytes(brief.encode(errors="replace"))
            wiring = shell.Wiring(folder / "brief", self._transcript.stdout)
            self._keep()
            with shell.started(argv, self._position.sandbox.path, env, self._transcript.stderr, wiring) as process:
                try:
                    self._monitor.note_session(process.pid)
                    ending = self._watch(process)
                except KeyboardInterrupt:  # leaving without an exception gives the agent time to wind up
                    ending, self._is_interrupted = "interrupted", True
        return ending, process.returncode

    def _watch(self, process: "subprocess.Popen[bytes]") -> AttemptEnding | None:
        """Why the agent must be stopped, or None once it has ended by itself."""
        while True:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_TICK_SECONDS)
                return None
            self._project.progress.waiting()
            now = time.monotonic()
            if now - self._start >= self._allowed:
                return "over-budget"
            if now < self._next_beat and self._transcript.reports == self._reports_counted:
                continue
            self._next_beat = now + _BEAT_SECONDS
            self._keep()
            if registry.load(self._project, self._name).phase != "open":  # a person has put it away
                return "interrupted"
            if budget.overrun(self._project, self._name, self._position.policy):
                return "over-budget"
            self._asked_at = (self._asked_at or now) if self._has_asked() else None
            if self._asked_at and now - self._asked_at >= _SECONDS_AFTER_A_QUESTION:
                return "asked"

    def _keep(self) -> None:
        """Store the time, the usage and the output so far, so that a kill of this process loses little."""
        project, transcript = self._project, self._transcript
        transcript.follow(self._saved)
        last_line = formatting.shortened(cleaned(transcript.last_line[:20_000], self._redact), 200)
        self._attempt = self._attempt._replace(seconds=seconds_since(self._start), last_line=last_line)
        if transcript.reports != self._reports_counted:
            self._reports_counted = transcript.reports
            used = usage.add_attempt(
                project, self._name, self._attempt.number, transcript.readings(), self._earlier_usage
            )
            self._attempt = self._attempt._replace(tokens=used.tokens, cost=used.cost)
        attempt = self._attempt
        if transcript.size != self._bytes_kept and (attempt.ending or time.monotonic() >= self._next_log):
            self._keep_log()
        runs.save_attempt(project, self._name, attempt)
        self._monitor.show(seconds=attempt.seconds, tokens=attempt.tokens, cost=attempt.cost, last_line=last_line)
        project.progress.update(self._label, formatting.progress(self._monitor.runner.progress))

    def _keep_log(self) -> None:
        start, self._bytes_kept = time.monotonic(), self._transcript.size
        log = cleaned(self._transcript.text(), self._redact).encode()
        files.write_atomically(runs.log_of(self._project, self._name, self._attempt.number), log)
        self._next_log = time.monotonic() + _REST_FOR_EACH_SECOND_OF_WORK * (time.monotonic() - start)

    def _finish(self, forced: AttemptEnding | None, code: int | None) -> None:
        self._keep()  # its last usage may show why it ended
        ending = forced or self._own_ending(code or 0)
        self._attempt = self._attempt._replace(ending=ending, exit_code=None if forced else code)
        self._keep()
        note_in_ledger(self._project, self._name, self._attempt)
        self._project.progress.finished(self._label, ending, self._attempt.seconds)

    def _own_ending(self, code: int) -> AttemptEnding:
        if self._has_asked():
            return "asked"
        if code and budget.overrun(self._project, self._name, self._position.policy):
            return "over-budget"
        if is_rate_limited(self._agent, code, self._transcript.text()):
            return "rate-limited"
        return "crashed" if code else "finished"

    def _has_asked(self) -> bool:
        return bool(questions.unanswered(Decisions.of(registry.load(self._project, self._name))))


def note_in_ledger(project: Project, change_id: str, attempt: Attempt) -> None:
    facts = {name: getattr(attempt, name) for name in ("agent", "ending", "seconds", "tokens", "cost")}
    ledger.append(project, "attempt", change_id, ref=attempt.number, **facts)
