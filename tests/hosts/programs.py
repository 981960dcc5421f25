"""Each host: what points it at the scripted model, what its tools are called, and what its screens say."""

import json

import pytest
import yaml
from hosts.model import Call

from support import CLAIM, FIX, write

_KEY = "key-of-the-scripted-model"
_MANUAL = {"defaultMode": "default"}


class Claude:
    name = "claude"
    package = "@anthropic-ai/claude-code@2.1.358"
    command = ("claude",)
    ready = r"for shortcuts|mode on"
    prompt = r"Do you want to"
    trust = (
        ("I trust this (folder|repository)", ("Down", "Enter")),
        ("New MCP server found", ("Up", "Up", "Enter")),
        ("Make auto mode your default", ("Escape",)),
    )

    def __init__(self, settings=None):
        self.settings = settings or {}

    def sign_in(self, home, url):
        state = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": [_KEY[-20:]]}}
        write(home, {".claude.json": json.dumps(state), ".claude/settings.json": json.dumps(self.settings)})
        off = ("DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC")
        once = {"CLAUDE_CODE_MAX_RETRIES": "0"}
        return {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": _KEY, **dict.fromkeys(off, "1"), **once}

    def skills(self):
        return [Call("Skill", {"skill": "changeloop"})]

    def shell(self, command):
        return Call("Bash", {"command": command})

    def write(self, path, text):
        return [Call("Read", {"file_path": str(path)}), Call("Write", {"file_path": str(path), "content": text})]

    def mcp(self, tool, **arguments):
        return Call(f"mcp__changeloop__{tool}", arguments)


class Codex:
    name = "codex"
    package = "@openai/codex@0.177.3"
    command = ("codex", "--no-daemon")
    ready = r"GPT-5.5 default"  # the input line shows before the questions do
    prompt = r"Would you like to|Allow the"
    trust = (("Trust this folder", ("Enter",)), ("Hooks need review", ("Down", "Enter")))

    def sign_in(self, home, url):
        config = f"""\
model = "gpt-5.5"
notice.model_migrations."gpt-5.5" = "gpt-6-sol"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false

[model_providers.scripted]
name = "Scripted"
base_url = "{url}/v1"
request_max_retries = 0
stream_max_retries = 0
"""
        write(home, {".codex/config.toml": config})
        return {}

    def skills(self):
        return []

    def shell(self, command, **more):
        return Call("exec_command", {"cmd": command, "yield_time_ms": 30_000, **more})

    def write(self, path, text):
        lines = "".join(f"+{line}\n" for line in text.splitlines())
        return [Call("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch")]

    def mcp(self, tool, **arguments):
        return Call(tool, arguments, "mcp__changeloop")


class Gemini:
    name = "gemini"
    package = "@google/gemini-cli@0.72.0"
    command = ("gemini",)
    ready = r"Type your message"
    prompt = r"Allow once"
    trust = (("Do you trust the files", ("Enter",)),)

    def sign_in(self, home, url):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False, "maxAttempts": 1},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
        }
        write(home, {".gemini/settings.json": json.dumps(settings)})
        return {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": _KEY, "GEMINI_MODEL": "gemini-2.5-pro"}

    def skills(self):
        return [Call("activate_skill", {"name": name}) for name in ("changeloop", "changeloop-sandboxes")]

    def shell(self, command):
        return Call("run_shell_command", {"command": command})

    def write(self, path, text):
        return [Call("write_file", {"file_path": str(path), "content": text})]

    def mcp(self, tool, **arguments):
        return Call(f"mcp_changeloop_{tool}", arguments)


HOSTS = {
    "claude": Claude(),
    # By default a second model answers most prompts. In this mode the user would, so each one shows.
    "claude-sandboxed": Claude({"permissions": _MANUAL, "sandbox": {"enabled": True, "failIfUnavailable": True}}),
    "claude-manual": Claude({"permissions": _MANUAL}),
    "codex": Codex(),
    "gemini": Gemini(),
}
each_host = pytest.mark.parametrize("host", ["claude-sandboxed", "codex", "gemini"], indirect=True)


def work(host, sandbox):
    """The calls that round the totals, and claim so."""
    files = FIX | {"openspec/changes/round/claims.yaml": yaml.safe_dump({"claims": [CLAIM]})}
    return [call for name, text in files.items() for call in host.write(sandbox / name, text)]
