"""A host's event in the terms that all hosts share."""

import os
import shlex
from typing import NamedTuple

from changeloop.guard.effects import DELETE, READ, RUN, SEARCH, WRITE, Effect
from changeloop.guard.patches import files_of_patch
from changeloop.store.records import Json

TOOL, START, STOP, OTHER = "tool", "start", "stop", "other"

_SHELLS = ("Bash", "Monitor", "Shell", "shell", "exec_command", "run_shell_command", "run_command")
_FILE_TOOLS = {
    WRITE: "Write Edit MultiEdit NotebookEdit StrReplace write_file replace write_to_file replace_file_content "
    "multi_replace_file_content",
    DELETE: "Delete",
    READ: "Read read_file view_file view_file_outline view_image",
    SEARCH: "Grep grep_search search_file_content read_many_files",
}
# These change nothing, so they stay available under a freeze.
_IDLE = (
    "Glob LS LSP WebFetch WebSearch Task Agent Skill ToolSearch TodoWrite TaskCreate TaskUpdate TaskList TaskGet "
    "TaskOutput BashOutput AskUserQuestion EnterPlanMode ExitPlanMode update_plan glob list_directory list_dir "
    "find_by_name web_fetch google_web_search write_todos ask_user activate_skill search_web read_url_content "
    "command_status notify_user"
)
_READING_TOOLS_OF_CL = ("status", "tests", "change_show", "change_validate", "comment_list", "guard_check")
_PATH_KEYS = "file_path notebook_path path absolute_path TargetFile AbsolutePath SearchPath dir_path"
_FOLDER_KEYS = ("working_directory", "workdir", "dir_path", "Cwd")


class Unreadable(Exception):
    """The event lacks what its kind must have."""


class Event(NamedTuple):
    moment: str
    folder: str
    workspaces: list[str]
    session: str
    tool: str
    arguments: Json
    can_ask: bool
    transcript: str
    artifacts: str

    @property
    def command(self) -> str | None:
        if self.tool not in _SHELLS:
            return None
        command = self.arguments.get("command", self.arguments.get("CommandLine", self.arguments.get("cmd")))
        if isinstance(command, list):
            return shlex.join(map(text, command))
        return "" if self.tool == "Monitor" and command is None else text(command)

    @property
    def command_folder(self) -> str:
        named = next(filter(None, map(self.arguments.get, _FOLDER_KEYS)), "") if self.tool in _SHELLS else ""
        return os.path.join(self.folder, text(named)) if named else self.folder

    def effects(self) -> list[Effect]:
        """What a tool other than a shell would do."""
        if self.tool == "apply_patch":
            patch = text(self.arguments.get("command"))
            return [Effect(kind, self._path(path)) for kind, path in files_of_patch(patch)]
        if self.tool == "PowerShell":
            return [Effect("unknown-command", text(self.arguments.get("command")))]
        kind = next((kind for kind, tools in _FILE_TOOLS.items() if self.tool in tools.split()), None)
        if kind is None:
            only_reads = "changeloop" in self.tool and self.tool.endswith(_READING_TOOLS_OF_CL)
            return [] if only_reads or self.tool in _IDLE.split() else [Effect(RUN, self.tool)]
        paths = [self.arguments[key] for key in _PATH_KEYS.split() if self.arguments.get(key)]
        if self.tool == "read_many_files":
            paths += self.arguments.get("paths") or self.arguments.get("include") or []
        if not paths and kind != SEARCH:
            raise Unreadable(f"the call of {self.tool} names no file")
        return [Effect(kind, self._path(text(path))) for path in paths]

    def _path(self, path: str) -> str:
        return os.path.join(self.folder, os.path.expanduser(path))


def text(value: object) -> str:
    if not isinstance(value, str):
        raise Unreadable("the event lacks a part, or has something other than text in it")
    return value
