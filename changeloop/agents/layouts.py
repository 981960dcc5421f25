"""Where each host keeps its hooks, skills, MCP servers and further folders."""

from typing import NamedTuple

from changeloop.agents.settings import Keys

Place = tuple[str, Keys]  # a file, and the keys in it


class Layout(NamedTuple):
    hooks: str
    section: str
    skills: str
    mcp: Place
    folders: Place | None
    advice: str


_SERVER = ("mcpServers", "changeloop")

LAYOUTS = {
    "claude": Layout(
        hooks=".claude/settings.json",
        section="hooks",
        skills=".claude/skills",
        mcp=(".mcp.json", _SERVER),
        folders=(".claude/settings.json", ("permissions", "additionalDirectories")),
        advice="Start Claude Code again, and approve the MCP server when it asks.",
    ),
    "codex": Layout(
        hooks=".codex/hooks.json",
        section="hooks",
        skills=".agents/skills",
        mcp=(".codex/config.toml", ("mcp_servers", "changeloop")),
        folders=(".codex/config.toml", ("sandbox_workspace_write", "writable_roots")),
        advice="Codex skips new hooks until you trust them: run `/hooks` in it.",
    ),
    "cursor": Layout(
        hooks=".cursor/hooks.json",
        section="hooks",
        skills=".agents/skills",
        mcp=(".cursor/mcp.json", _SERVER),
        folders=None,
        advice="Add {sandboxes} to the workspace in Cursor.",
    ),
    "gemini": Layout(
        hooks=".gemini/settings.json",
        section="hooks",
        skills=".agents/skills",
        mcp=(".gemini/settings.json", _SERVER),
        folders=(".gemini/settings.json", ("context", "includeDirectories")),
        advice="Start Gemini CLI again.",
    ),
    "antigravity": Layout(
        hooks=".agents/hooks.json",
        section="changeloop",
        skills=".agents/skills",
        mcp=(".agents/mcp_config.json", _SERVER),
        folders=None,
        advice="Add {sandboxes} to the workspace in Antigravity.",
    ),
}
