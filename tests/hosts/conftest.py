"""The real hosts, installed once into .tools/hosts. Each test signs one in to a scripted model, in a private home."""

import os
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path

import pytest
from filelock import FileLock
from hosts.model import LAST_WORDS, Model
from hosts.programs import HOSTS
from hosts.terminal import Terminal

from support import PYTEST, TOOLS, Project

_ENVIRONMENT = dict(os.environ)  # npm needs the developer's own registry settings


@pytest.fixture(scope="session")
def _programs():
    missing = [name for name in ("npm", "tmux") if not shutil.which(name)]
    assert not missing, f"These tests need {' and '.join(missing)}."
    folder = TOOLS / "hosts"
    folder.mkdir(parents=True, exist_ok=True)
    packages, marker = sorted({host.package for host in HOSTS.values()}), folder / "installed"
    with FileLock(folder / "lock"):
        if not marker.exists() or marker.read_text().split() != packages:
            install = ["npm", "install", "--prefix", folder, "--no-audit", "--no-fund", "--save-exact", *packages]
            subprocess.run(install, env=_ENVIRONMENT, check=True)
            marker.write_text("\n".join(packages))
    return folder.resolve() / "node_modules/.bin"


@pytest.fixture
def base():
    """Not in /tmp, where the hosts' own sandboxes let every command write."""
    with tempfile.TemporaryDirectory(dir="/var/tmp", ignore_cleanup_errors=True) as folder:
        yield Path(folder).resolve()


@pytest.fixture
def model():
    with Model() as server:
        yield server
        server.shutdown()


@pytest.fixture(params=HOSTS)
def host(request, _programs, base, model, private_home, monkeypatch):
    program, home = HOSTS[request.param], base / "home"
    shutil.copytree(private_home, home)
    for name in ("bin", "tmp"):
        (base / name).mkdir()
    (base / "bin/cl").symlink_to(Path(sysconfig.get_path("scripts"), "cl"))
    path = os.pathsep.join([str(base / "bin"), str(_programs), os.environ["PATH"]])
    (home / ".profile").write_text(f"export PATH='{path}'\n")  # a login shell sets its own
    variables = {"HOME": home, "PATH": path, "TMPDIR": base / "tmp", "SHELL": shutil.which("bash")}
    variables |= {"HTTPS_PROXY": model.url, "HTTP_PROXY": model.url, "NO_PROXY": "127.0.0.1,localhost"}
    variables |= {"XDG_STATE_HOME": home / "state", "SHOP_CURRENCY": "EUR"}  # a proof depends on both
    for name, value in (variables | program.sign_in(home, model.url)).items():
        monkeypatch.setenv(name, str(value))
    return program


@pytest.fixture
def plain(base, host):
    """A project that knows nothing of the host."""
    return Project(base / "work").start({"unit": {"run": PYTEST, "report": "junit", "env": ["SHOP_CURRENCY"]}})


@pytest.fixture
def shop(plain, host):
    """The same, set up for the host as the manual says."""
    plain.cl("agent", "install", host.name)
    plain.git("add", "-A")
    plain.git("commit", "-q", "-m", "Set the host up")
    return plain


@pytest.fixture
def converse(base, host, model):
    """Start the host, give it the one-time trust, and have it follow a script. Says whether it came to a prompt."""

    def follow(folder, script):
        model.script = script
        terminal = Terminal(base / f"tmux{model.calls}", host.command, folder)
        try:
            questions = dict(host.trust)
            while (seen := terminal.wait_for(*questions, host.ready)) != host.ready:
                terminal.press(*questions.pop(seen))
            terminal.say("Round the totals.")
            return terminal.wait_for(LAST_WORDS, host.prompt) == host.prompt
        finally:
            print(*terminal.screen().rstrip().split("\n")[-25:], *model.results, sep="\n")
            terminal.close()

    return follow
