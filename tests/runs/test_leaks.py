"""A secret that cl hands to a run is in nothing that cl stores, shows or sends."""

import json
import os
import select
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from support import DOCS_CLAIM, write

IN_FILE, IN_VARIABLE = "q7Lm2xVt9pRw4k", "h3Zc8nJy5dFs1b"
TELLING = """\
secrets="$(sed -n 's/^MAILER=//p' keys.local) $TOKEN"
echo "$secrets"; echo "$secrets" > "$CL_ARTIFACTS/told.txt"
failure=$(grep -r TODO docs >/dev/null && echo "<failure message='$secrets'/>")
echo "<testsuite><testcase name='a'>$failure</testcase><testcase name='b $secrets'/></testsuite>" > "$CL_REPORT"
"""


def test_no_command_stores_or_sends_a_secret(empty, install, monkeypatch):
    both = f"{IN_FILE} {IN_VARIABLE}"
    base, said = empty.base, []
    (base / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(base / "tmp"))
    monkeypatch.setenv("TOKEN", IN_VARIABLE)
    install("gh", f'echo "$@" >> {base}/sent-to-gh; cat >> {base}/sent-to-gh; echo "[]"')
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", base / "key"], check=True)
    write(empty.root, {"keys.local": f"MAILER={IN_FILE}\n"})
    checks = {
        "docs": {"run": "sh tell.sh", "report": "junit", "pass_env": ["TOKEN"]},
        "broken": {"run": 'cat keys.local; echo "$TOKEN"; false', "pass_env": ["TOKEN"]},
    }
    setup = {"run": 'cat keys.local; echo "$TOKEN"', "copy": ["keys.local"], "pass_env": ["TOKEN"]}
    signers = f"ann@example.com {(base / 'key.pub').read_text()}"
    project = empty.start(checks, {"tell.sh": TELLING, ".changeloop/allowed_signers": signers}, setup=setup)
    project.git("config", "changeloop.signingKey", base / "key")
    project.git("clone", "-q", "--bare", ".", base / "remote.git")
    project.git("remote", "add", "origin", base / "remote.git")

    def run(*args, expect=0, **how):
        answer = project.run(*args, **how)
        assert answer.code == expect, answer
        said.append(answer.out + answer.err)

    for name, ending in (("sent", ["deliver"]), ("landed", ["land", "-m", f"Tidy up {both}"])):
        run("change", "new", name, "--why", f"Mail fails with {both}")
        project.contract(name, [DOCS_CLAIM])
        write(project.sandbox(name), {f"docs/{name}.md": "TODO\n"})
        run("prove", name, expect=1)
        run("report", name)
        write(project.sandbox(name), {f"docs/{name}.md": "Done.\n"})
        run("reject", name, "--reason", f"Not with {both}", "--yes")
        write(project.sandbox(name), {f"docs/{name}.md": "Done well.\n"})
        run("waive", name, "broken", "--reason", f"It prints {both}", "--yes")
        for command in (["prove"], ["tests"], ["accept", "--yes"], ["report", "--markdown"], ending):
            run(*command, name)
    call = {"tool_name": "Bash", "tool_input": {"command": f"git push --force origin main # {both}"}}
    event = json.dumps({"hook_event_name": "PreToolUse", "cwd": str(project.root), **call})
    project.run("hook", "claude", stdin=event)
    for command in ("receipts push", "receipts list", "report", "report landed", "log", "metrics", "doctor"):
        run(*command.split())

    assert "git push" in (project.state / "ledger.jsonl").read_text()
    assert "[$TOKEN]" in "".join(said)
    places = (path for folder in (base, os.environ["HOME"]) for path in Path(folder).rglob("*"))
    stored = {str(path): path.read_bytes() for path in places if path.is_file() and path.name != "keys.local"}
    stored["said"] = "".join(said).encode()
    for repository in (project.root, base / "remote.git"):
        objects = ["git", "cat-file", "--batch-all-objects", "--batch"]
        stored[f"{repository} objects"] = subprocess.check_output(objects, cwd=repository)
    assert [name for name, text in stored.items() if IN_FILE.encode() in text or IN_VARIABLE.encode() in text] == []


@pytest.mark.parametrize(
    "content",
    [
        '\ufeffexport MAILER="{}"  # live\r\n',
        "MAILER={} # live\n",
        "URL=postgres://shop:{}@db/shop\n",
        'KEY="first line\n{}\nlast line"\n',
        "mailer:\n  login: {}\n",
        '{{"mailer": {{"login": "{}"}}}}',
        "[mailer]\nlogin = {}\n",
        "MAILER = {{'login': '{}'}}\n",
        "//registry.example/:_authToken={}\n",
        "{}",
    ],
)
def test_a_value_is_found_in_a_copied_file_of_any_format(empty, one_check, verdict, content):
    write(empty.root, {"keys.local": content.format(IN_FILE)})
    one_check(setup={"copy": ["keys.local"]}, run=f"grep -o '{IN_FILE[:3]}[a-zA-Z0-9]*' keys.local; false")
    assert verdict()["log_tail"] == "[redacted]"


@pytest.mark.skipif(not hasattr(os, "pidfd_open"), reason="needs Linux, to wait for processes of another parent")
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_no_output_on_the_disk(empty, one_check, number):
    pipe, temporary = empty.base / "pipe", empty.base / "tmp"
    os.mkfifo(pipe)
    temporary.mkdir()
    one_check(run=f'echo "$TOKEN"; exec 3> {pipe}; echo >&3; sleep 600', pass_env=["TOKEN"])
    proving = empty.spawn("prove", "note", env={"TOKEN": IN_VARIABLE, "TMPDIR": str(temporary)})
    with pipe.open() as told:
        told.readline()
        files = [path for path in empty.base.rglob("*") if path.is_file()]
        assert not [path for path in files if IN_VARIABLE.encode() in path.read_bytes()]
        helpers = psutil.Process(proving.pid).children()
        proving.send_signal(number)
    proving.communicate()
    for helper in helpers:
        with suppress(ProcessLookupError), open(os.pidfd_open(helper.pid)) as ending:
            select.select([ending], [], [], 60)
    assert list(temporary.iterdir()) == []
