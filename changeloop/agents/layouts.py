"""Where each host keeps its hooks, skills, MCP servers and further folders."""

from typing import NamedTuple

from changeloop.agents.settings import Keys

Place = tuple[str, Keys]  # a file, and the keys in it


class Layout(NamedTuple):
    hooks: str
    mcp: Place
    advice: str
    folders: Place | None = None
    section: str = "hooks"
    skill: str = ".agents/skills/changeloop/SKILL.md"


_SERVER = ("mcpServers", "changeloop")

LAYOUTS = {
    "claude": Layout(
        hooks=".claude/settings.json",
        skill=".claude/skills/changeloop/SKILL.md",
        mcp=(".mcp.json", _SERVER),
        folders=(".claude/settings.json", ("permissions", "additionalDirectories")),
        advice="Start Claude Code again, and approve the MCP server when it asks.",
    ),
    "codex": Layout(
        hooks=".codex/hooks.json",
        mcp=(".codex/config.toml", ("mcp_servers", "changeloop")),
        folders=(".codex/config.toml", ("sandbox_workspace_write", "writable_roots")),
        advice="Codex skips new hooks until you trust them: run `/hooks` in it.",
    ),
    "cursor": Layout(
        hooks=".cursor/hooks.json",
        mcp=(".cursor/mcp.json", _SERVER),
        advice="Add {sandboxes} to the workspace in Cursor.",
    ),
    "gemini": Layout(
        hooks=".gemini/settings.json",
        mcp=(".gemini/settings.json", _SERVER),
        folders=(".gemini/settings.json", ("context", "includeDirectories")),
        advice="Start Gemini CLI again.",
    ),
    "antigravity": Layout(
        hooks=".agents/hooks.json",
        section="changeloop",
        mcp=(".agents/mcp_config.json", _SERVER),
        advice="Add {sandboxes} to the workspace in Antigravity.",
    ),
}
