"""Opening a pull request with `gh`, where that is installed."""

import json
import os
import shutil
import subprocess

from changeloop.change.answers import ChangeStatus
from changeloop.git.refs import without_controls
from changeloop.report.markdown import pull_request_body
from changeloop.store.project import Project
from changeloop.teams import forge


class _Failed(Exception):
    pass


def open_or_update(
    project: Project, remote: str, branch: str, onto: str, title: str, status: ChangeStatus
) -> str | None:
    """Returns its address. The branch is pushed already, so a failure here is only told."""
    by_hand = f"Open a pull request for {branch} into {onto}; `cl report {status.change} --markdown` writes its body."
    if not shutil.which("gh"):
        project.progress.tell(by_hand)
        return None

    env = os.environ | {"GH_PROMPT_DISABLED": "1"}
    if repository := forge.repository_at(project.git, project.git.run("remote", "get-url", remote)):
        env["GH_REPO"] = repository

    def gh(*args: str, body: str = "") -> str:
        stdin = without_controls(body).encode(errors="replace")
        done = subprocess.run(["gh", "pr", *args], cwd=project.home, env=env, input=stdin, capture_output=True)
        if done.returncode:
            raise _Failed(done.stderr.decode(errors="replace").strip())
        return done.stdout.decode(errors="replace").strip()

    words = (f"--title={without_controls(title)}", "--body-file", "-")
    try:
        if url := _first_url(gh("list", "--head", branch, "--state", "open", "--json", "url")):
            gh("edit", url, "--base", onto, *words, body=pull_request_body(status))
            return url
        printed = gh("create", "--head", branch, "--base", onto, *words, body=pull_request_body(status))
        return printed.rpartition("\n")[2]
    except _Failed as failure:
        project.progress.tell(f"gh failed: {failure}\n{by_hand}")
        return None


def _first_url(listed: str) -> str | None:
    try:
        return str(json.loads(listed)[0]["url"])
    except (ValueError, LookupError, TypeError):
        return None
