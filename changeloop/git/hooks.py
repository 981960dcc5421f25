"""The project's own commit hooks."""

import os
import tempfile
from pathlib import Path

from changeloop.errors import Refusal
from changeloop.git.process import Git

ON_COMMIT = ("pre-commit", "prepare-commit-msg", "commit-msg")


def installed(git: Git) -> list[str]:
    """Those that a commit in this worktree would run. A relative `core.hooksPath` makes that differ between them."""
    configured = git.attempt("config", "--get", "core.hooksPath")
    if not configured.code and not configured.text:  # Gemini CLI's shell switches hooks off like this
        return []
    folder = Path(git.run("rev-parse", "--path-format=absolute", "--git-path", "hooks"))
    return [name for name in ON_COMMIT if os.access(folder / name, os.X_OK)]


def approved_message(git: Git, message: str, fix: str) -> str:
    """The message as the `commit-msg` hook leaves it."""
    if "commit-msg" not in installed(git):
        return message
    with tempfile.TemporaryDirectory(prefix="cl-") as folder:
        file = Path(folder, "COMMIT_EDITMSG")
        file.write_text(message, "utf-8", "replace")
        done = git.using(GIT_EDITOR=":").attempt("hook", "run", "commit-msg", "--", str(file))
        if not done.code:
            return file.read_text("utf-8", "replace")
    subject, said = message.partition("\n")[0], f"{done.text}\n{done.err}".strip()[-2000:]
    raise Refusal("commit-msg", f'The commit-msg hook refuses "{subject}". Nothing has moved.\n{said}'.strip(), fix)
