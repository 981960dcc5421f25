"""Opening a pull request with `gh`, where that is installed."""

import json
import os
import shutil
import subprocess

from changeloop.report.markdown import pull_request_body
from changeloop.store.project import Project
from changeloop.store.records import Json


class _Failed(Exception):
    pass


def open_or_update(project: Project, remote: str, branch: str, target: str, title: str, answer: Json) -> str | None:
    """Its address. The branch is pushed already, so a failure here is only told."""
    by_hand = f"Open a pull request for {branch}; `cl report {answer['change']} --markdown` writes its body."
    if not shutil.which("gh"):
        project.tell(by_hand)
        return None

    def gh(*args: str, body: str = "") -> str:
        url = project.git.run("remote", "get-url", remote)
        env = os.environ | {"GH_PROMPT_DISABLED": "1"} | ({} if os.path.exists(url) else {"GH_REPO": url})
        done = subprocess.run(
            ["gh", "pr", *args], cwd=project.home, env=env, input=body.encode(errors="replace"), capture_output=True
        )
        if done.returncode:
            raise _Failed(done.stderr.decode(errors="replace").strip())
        return done.stdout.decode(errors="replace").strip()

    words = (f"--title={title}", "--body-file", "-")
    try:
        if url := _first_url(gh("list", "--head", branch, "--base", target, "--state", "open", "--json", "url")):
            gh("edit", url, *words, body=pull_request_body(answer))
            return url
        return gh("create", "--head", branch, "--base", target, *words, body=pull_request_body(answer)).rpartition(
            "\n"
        )[2]
    except _Failed as failure:
        project.tell(f"gh failed: {failure}\n{by_hand}")
        return None


def _first_url(listed: str) -> str | None:
    try:
        return str(json.loads(listed)[0]["url"])
    except (ValueError, LookupError, TypeError):
        return None
