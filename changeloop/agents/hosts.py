"""Each host's hook protocol: how its events read, and how it is answered. No answer means no objection."""

import glob
import os
from typing import NamedTuple

from changeloop.agents.events import OTHER, START, STOP, TOOL, Event, Unreadable, text
from changeloop.guard.verdicts import ALLOW, ASK, Verdict
from changeloop.store.records import Json


class Message(NamedTuple):
    """At the start, what the agent should know. At a stop, why it must go on."""

    moment: str
    text: str


Reply = Verdict | Message | None

_LONGEST_NAME = 200


class Host:
    """Claude Code's protocol, from which the others depart."""

    events: tuple[tuple[str, str], ...] = (("PreToolUse", TOOL), ("SessionStart", START), ("Stop", STOP))
    can_ask = True
    workspace_variable = "CLAUDE_PROJECT_DIR"

    def read(self, event: Json, moment: str | None) -> Event:
        moment = self.moment_of(event) or moment
        if moment is None:
            raise Unreadable("the event has no name")
        tool, arguments = self.call_of(event) if moment == TOOL else ("", {})
        if not isinstance(arguments, dict):
            raise Unreadable("the tool's input is not an object")
        listed = event.get("workspace_roots") or event.get("workspacePaths")
        listed = listed or [os.environ.get(self.workspace_variable)]
        workspaces = [text(folder) for folder in listed if folder]
        folder = text(event.get("cwd") or next(iter(workspaces), None) or os.getcwd())
        session = str(event.get("session_id") or event.get("conversation_id") or event.get("conversationId") or "")
        can_ask = self.can_ask and event.get("hook_event_name") != "preToolUse"  # Cursor asks only about a shell
        transcript, artifacts = (text(event.get(key) or "") for key in ("transcript_path", "artifactDirectoryPath"))
        return Event(moment, folder, workspaces, session, text(tool), arguments, can_ask, transcript, artifacts)

    def moment_of(self, event: Json) -> str | None:
        if "hook_event_name" not in event:
            return TOOL if "tool_name" in event else None
        return dict(self.events).get(text(event["hook_event_name"]), OTHER)

    def call_of(self, event: Json) -> tuple[object, object]:
        return event.get("tool_name"), event.get("tool_input")

    def own_folders(self, event: Event, checkout: str) -> list[str]:
        """Where the host has its agent write plans and notes.

        Claude Code files a transcript under the folder where it started, and memory under the main checkout.
        """
        settings = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
        if not event.transcript:
            return [f"{settings}/plans", *_claude_memory(f"{settings}/projects", checkout)]
        transcripts = os.path.dirname(event.transcript)
        return [f"{settings}/plans", f"{transcripts}/memory", *_claude_memory(os.path.dirname(transcripts), checkout)]

    def encode(self, reply: Reply) -> Json | None:
        match reply:
            case Verdict(verdict) if verdict != ALLOW:
                decision = {"permissionDecision": verdict, "permissionDecisionReason": reply.message}
                return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}
            case Message(moment, context) if moment == START:
                return {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": context}}
            case Message(_, reason):
                return {"decision": "block", "reason": reason}
        return None


class Codex(Host):
    can_ask = False  # it would run the command
    workspace_variable = ""

    def own_folders(self, event: Event, checkout: str) -> list[str]:
        return []


class Gemini(Host):
    events = (("BeforeTool", TOOL), ("SessionStart", START), ("AfterAgent", STOP))
    can_ask = False  # its `ask` is undocumented, and overrides a denial by the user's own policy
    workspace_variable = "GEMINI_PROJECT_DIR"

    def own_folders(self, event: Event, checkout: str) -> list[str]:
        return ["~/.gemini/tmp"]

    def encode(self, reply: Reply) -> Json | None:
        match reply:
            case Verdict(verdict) if verdict != ALLOW:
                return {"decision": "deny", "reason": reply.message}
            case Message(moment, reason) if moment == STOP:
                return {"decision": "deny", "reason": reason}
        return super().encode(reply)


class Cursor(Host):
    events = (("beforeShellExecution", TOOL), ("preToolUse", TOOL), ("sessionStart", START), ("stop", STOP))

    def moment_of(self, event: Json) -> str | None:
        return OTHER if event.get("status") in ("aborted", "error") else super().moment_of(event)

    def call_of(self, event: Json) -> tuple[object, object]:
        is_shell = event.get("hook_event_name") == "beforeShellExecution"
        return ("Shell", {"command": event.get("command")}) if is_shell else super().call_of(event)

    def own_folders(self, event: Event, checkout: str) -> list[str]:
        return ["~/.cursor/plans"]

    def encode(self, reply: Reply) -> Json | None:
        """Under `failClosed` Cursor takes silence for a failure, so a pass has to be said."""
        match reply:
            case Verdict(verdict) if verdict == ALLOW:
                return {"permission": verdict}
            case Verdict(verdict):
                return {"permission": verdict, "user_message": reply.message, "agent_message": reply.message}
            case Message(moment, words):
                return {"additional_context" if moment == START else "followup_message": words}
        return {}


class Antigravity(Host):
    """Its events carry no name, so the installed command says which one it is."""

    workspace_variable = ""

    def moment_of(self, event: Json) -> str | None:
        return TOOL if "toolCall" in event else None

    def call_of(self, event: Json) -> tuple[object, object]:
        return event["toolCall"]["name"], event["toolCall"].get("args", {})

    def own_folders(self, event: Event, checkout: str) -> list[str]:
        return [event.artifacts]

    def encode(self, reply: Reply) -> Json | None:
        """Its `allow` leaves the decision to the user's own policy, and its plain `ask` yields to Always Allow."""
        match reply:
            case Verdict(verdict) if verdict == ALLOW:
                return {"decision": verdict}
            case Verdict(verdict):
                return {"decision": "force_ask" if verdict == ASK else verdict, "reason": reply.message}
            case Message(moment, context) if moment == START:
                return {"injectSteps": [{"ephemeralMessage": context}]}
            case Message(_, reason):
                return {"decision": "continue", "reason": reason}
        return {}


def _claude_memory(projects: str, checkout: str) -> list[str]:
    """The name has a dash for each UTF-16 unit that is no ASCII letter or digit. A long one ends in a hash."""
    name = ""
    for character in checkout:
        if character.isascii() and character.isalnum():
            name += character
        else:
            name += "-" * (1 + (character > "\uffff"))
    if len(name) <= _LONGEST_NAME:
        return [f"{projects}/{name}/memory"]
    return [f"{folder}/memory" for folder in glob.glob(f"{glob.escape(projects)}/{name[:_LONGEST_NAME]}-*")]


HOSTS = {"claude": Host(), "codex": Codex(), "cursor": Cursor(), "gemini": Gemini(), "antigravity": Antigravity()}
