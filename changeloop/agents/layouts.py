"""Where each host keeps its hooks, skills and MCP servers, and how its user switches them on."""

from typing import NamedTuple

from changeloop.agents.settings import Keys

Place = tuple[str, Keys]  # a file, and the keys in it


class Layout(NamedTuple):
    hooks: str
    mcp: Place
    trust: str  # what the user must do before the hooks run
    needs_folder: bool = False  # whether the user must add the sandboxes to the workspace
    section: str = "hooks"
    skill: str = ".agents/skills/changeloop/SKILL.md"


_SERVER = ("mcpServers", "changeloop")

LAYOUTS = {
    "claude": Layout(
        hooks=".claude/settings.json",
        skill=".claude/skills/changeloop/SKILL.md",
        mcp=(".mcp.json", _SERVER),
        trust="Start Claude Code here again, trust the folder, and approve the MCP server `changeloop`.",
    ),
    "codex": Layout(
        hooks=".codex/hooks.json",
        mcp=(".codex/config.toml", ("mcp_servers", "changeloop")),
        trust="Start Codex here, trust the folder, then trust the three hooks when it asks, or in `/hooks`.",
    ),
    "cursor": Layout(
        hooks=".cursor/hooks.json",
        mcp=(".cursor/mcp.json", _SERVER),
        trust="Open the project in Cursor as a trusted workspace.",
        needs_folder=True,
    ),
    "gemini": Layout(
        hooks=".gemini/settings.json",
        mcp=(".gemini/settings.json", _SERVER),
        trust="Start Gemini CLI here again, and trust the folder when it asks, or in `/permissions`.",
    ),
    "antigravity": Layout(
        hooks=".agents/hooks.json",
        section="changeloop",
        mcp=(".agents/mcp_config.json", _SERVER),
        trust="Open the project in Antigravity again.",
        needs_folder=True,
    ),
}
