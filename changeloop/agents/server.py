"""`cl mcp`: the agent's commands as tools. A person's commands are not among them.

Each tool runs the command in a process of its own, so its JSON is the command line's, and a check can never write
into the protocol's stream.
"""

import json
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Literal

from mcp.server.mcpserver import MCPServer
from mcp.types import CallToolResult, TextContent, ToolAnnotations

from changeloop import __version__
from changeloop.agents.surroundings import surroundings_of
from changeloop.guard.policy import judge_command
from changeloop.guard.verdicts import DENY
from changeloop.store import records
from changeloop.store.records import Json

Names = list[str] | None

_INSTRUCTIONS = (
    "Open a change, write its claims and then its code in the sandbox, and prove it. Every answer has `next`: "
    "when its owner is `human`, stop and tell the person its command. If you cannot go on honestly, call `ask`."
)


class Tools:
    def __init__(self, start: Path) -> None:
        self._start = start

    def status(self, change: str | None = None) -> CallToolResult:
        """A change's state and next step, or with no change named those of all open ones. Runs no check."""
        return self._run(["status"], change)

    def tests(self, change: str | None = None, check: str | None = None, match: str | None = None) -> CallToolResult:
        """The test ids that a claim can name. `match` tries a selector."""
        return self._run(["tests", *_option("check", check), *_option("match", match)], change)

    def change_show(self, change: str | None = None) -> CallToolResult:
        """A change's contract, the files it touches, and its state."""
        return self._run(["change", "show"], change)

    def change_validate(self, change: str | None = None) -> CallToolResult:
        """Check the contract, and run nothing."""
        return self._run(["change", "validate"], change)

    def guard_check(self, command: str) -> CallToolResult:
        """The guard's verdict on a shell command, which is not run."""
        return self._run(["guard", "check"], command)

    def change_new(
        self,
        change: str,
        why: str,
        specs: Names = None,
        target: str | None = None,
        parent: str | None = None,
        here: bool = False,
        kept: bool = False,
    ) -> CallToolResult:
        """Open a change: a branch, a sandbox to work in, and a contract. `specs` starts a delta for each capability.

        `parent` builds on an open change, `here` uses this linked worktree, and `kept` writes a refactor's claim.
        """
        options = [f"--why={why}", *_option("spec", *specs or ()), *_option("target", target)]
        options += [*_option("parent", parent), *["--here"] * here, *["--kept"] * kept]
        return self._run(["change", "new", *options], change)

    def prove(self, change: str | None = None, checks: Names = None, rerun: bool = False) -> CallToolResult:
        """Run the checks that are stale, and judge the claims. The work is done when `state` is `proven`."""
        return self._run(["prove", *_option("check", *checks or ()), *(["--rerun"] if rerun else [])], change)

    def change_sync(
        self, change: str | None = None, ours: Names = None, theirs: Names = None, resolved: Names = None
    ) -> CallToolResult:
        """Merge the target into the sandbox. After resolving a conflict, call it again.

        For a conflict without markers, name its path in `ours` (the change's side), `theirs` or `resolved` (as it is).
        """
        sides = [*_option("ours", *ours or ()), *_option("theirs", *theirs or ())]
        return self._run(["change", "sync", *sides, *_option("resolved", *resolved or ())], change)

    def change_amend(self, why: str, change: str | None = None) -> CallToolResult:
        """Record why an approved contract was edited."""
        return self._run(["change", "amend", f"--why={why}"], change)

    def ask(self, question: str, options: Names = None, change: str | None = None) -> CallToolResult:
        """Stop the change until a person answers, when the task is unclear or cannot be done honestly.

        `options` are possible answers, the recommended one first. End your turn after this call.
        """
        return self._run(["ask", *_option("option", *options or ())], change, question)

    def comment_list(self, change: str | None = None) -> CallToolResult:
        """A person's comments, each at the line where it is now, their rejections, and the replies."""
        return self._run(["comment", "list"], change)

    def comment_reply(
        self, comment: int | Literal["rejection"], text: str, change: str | None = None
    ) -> CallToolResult:
        """Say what you did about a comment, or why you did nothing. Until then it blocks the change.

        Reply to `rejection` if a rejection asked only for other wording, and you have made that edit.
        """
        return self._run(["comment", "reply"], change, str(comment), text)

    def _run(self, words: list[str], *operands: str | None) -> CallToolResult:
        arguments = [*words, "--json", "--", *(operand for operand in operands if operand is not None)]
        # A host may show its hooks no MCP call, and a freeze must apply all the same.
        verdict = judge_command(shlex.join(["cl", *arguments]), surroundings_of(str(self._start)).situation)
        if verdict.verdict == DENY:
            return _failure(verdict.rule, verdict.reason, verdict.fix)
        command = [sys.executable, "-P", "-m", "changeloop", *arguments]
        done = subprocess.run(command, cwd=self._start, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=False)
        if not done.stdout:
            return _failure("killed", f"cl ended with code {done.returncode} and no answer.", "Call it again.")
        return _result(json.loads(done.stdout))


def serve(start: Path) -> None:
    server, tools = MCPServer("changeloop", instructions=_INSTRUCTIONS, version=__version__), Tools(start)
    for reading in (tools.status, tools.change_show, tools.change_validate, tools.guard_check, tools.comment_list):
        server.add_tool(reading, annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False))
    # These only add to a change or its receipts: a sync first commits all that the sandbox has.
    adds = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
    on_the_change = (tools.change_new, tools.prove, tools.tests, tools.change_sync, tools.change_amend)
    for acting in (*on_the_change, tools.ask, tools.comment_reply):
        server.add_tool(acting, annotations=adds)
    server.run()


def _option(name: str, *values: str | None) -> list[str]:
    return [f"--{name}={value}" for value in values if value is not None]


def _failure(code: str, message: str, fix: str) -> CallToolResult:
    return _result({"ok": False, "version": records.FORMAT, "error": {"code": code, "message": message, "fix": fix}})


def _result(answer: Json) -> CallToolResult:
    content = TextContent(type="text", text=json.dumps(answer))
    return CallToolResult(content=[content], structured_content=answer, is_error=not answer["ok"])
