"""Which repository on which host a remote's address stands for."""

import os
import re
import subprocess
from contextlib import suppress

from changeloop.git.process import Git

_WEB = re.compile(r"(?P<scheme>https?)://([^/]*@)?(?P<host>[^/]+)/(?P<path>[^?#]*)", re.IGNORECASE)
_SSH = re.compile(r"(ssh|git|git\+ssh|ssh\+git)://([^/]*@)?(?P<host>[^/]+?)(:\d*)?/(?P<path>.*)")
_SCP = re.compile(r"([^/]*@)?(?P<host>[^/:]+):(?![:]|//)(?P<path>.*)")
_SSH_ONLY_HOSTS = {"ssh.github.com": "github.com"}


def repository_at(git: Git, url: str) -> str | None:
    """As `GH_REPO` takes it: with the real host and no credentials. None for a folder."""
    if web := _WEB.match(url):
        return f"{web['scheme']}://{web['host']}/{web['path']}"
    ssh = _SSH.fullmatch(url) or _SCP.fullmatch(url)
    if not ssh:
        return None
    host = _real_host(git, ssh["host"])
    return f"{_SSH_ONLY_HOSTS.get(host, host)}/{ssh['path'].strip('/').removesuffix('.git')}"


def _real_host(git: Git, alias: str) -> str:
    """Git's own ssh is asked first, since it may read another configuration. `-G` makes no connection."""
    if alias.startswith("-"):
        return alias
    programs = [["ssh"]]
    if command := os.environ.get("GIT_SSH_COMMAND") or git.setting("core.sshCommand"):
        programs.insert(0, ["/bin/sh", "-c", f'{command} "$@"', "ssh"])
    elif program := os.environ.get("GIT_SSH"):
        programs.insert(0, [program])
    for words in programs:
        with suppress(OSError, subprocess.TimeoutExpired):
            done = subprocess.run(
                [*words, "-G", alias], cwd=git.directory, stdin=subprocess.DEVNULL, capture_output=True, timeout=10
            )
            if found := re.search(rb"^hostname (\S+)", done.stdout, re.MULTILINE):
                return os.fsdecode(found[1])
    return alias
