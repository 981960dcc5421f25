"""Who may see and decide, and what a long-lived server must get right, without a browser."""

import fcntl
import json
import os
import re
import shutil
import signal
import socket
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
import yaml

from killing import killed
from support import DOCS_CLAIM, write


def proven_note(empty, **settings):
    project = empty.start({"docs": empty.docs_check}, **settings)
    project.note()
    project.cl("prove", "note")
    return project


def test_only_the_holder_of_the_link_gets_in_and_only_from_the_page(shared, serve):
    project = shared(proven_note)
    server = serve(project)
    entrance = f"/?{urlsplit(server.link).query}"
    assert [server.request(path).status for path in ("/", "/?token=", "/?token=%ff")] == [403] * 3
    assert server.request(entrance, Host="localhost").status == 403

    page = server.sign_in().get()
    assert page.status == 200
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert "unsafe" not in page.headers["Content-Security-Policy"]
    assert server.request(entrance).status == 403
    for name in ("", "activity", "static/main.js", "shared.css"):
        refused = server.get(name, Cookie="changeloop=guess")
        assert (refused.status, server.root in refused.text) == (403, False)
    for header in ({"Host": "shop.example"}, {"Origin": "http://127.0.0.1:1"}, {"Sec_Fetch_Site": "same-site"}):
        assert server.get(**header).status == 403

    accept = json.dumps({"verb": "accept", "change": "note", "shown": server.shown("note")})
    act, origin = f"{server.root}act", f"http://{server.host}"
    for headers in ({}, {"Origin": "null"}, {"Origin": f"{origin}0"}, {"Origin": origin, "Cookie": ""}):
        assert server.request(act, accept, **headers).status == 403
    assert server.request(act, accept + " " * 140_000, Origin=origin).status == 413
    assert server.request(act, iter([b" " * 70_000] * 2), Origin=origin).status == 413
    for body in ("{", "[" * 100_000, '{"verb": "deliver"}', '{"verb": "accept", "line": "1"}', b"\xff"):
        assert server.request(act, body, Origin=origin).status == 400
    assert server.get("change?id=../x").status == 404
    assert server.get("files?old=--output%3Dx&new=HEAD").json["code"] == "unknown-snapshot"
    assert project.state_of("note") == "proven"

    listening = [each.laddr.ip for each in psutil.Process(server.terminal.pid).net_connections() if not each.raddr]
    assert listening == ["127.0.0.1"]
    server.terminal.sendline()
    server.link = server.next_link()
    assert server.sign_in().get().status == 200


def test_no_secret_reaches_a_file_a_process_or_the_terminal(shared, serve):
    project = shared(proven_note)
    server = serve(project).sign_in()
    assert not server.act("accept", "note").json["code"]
    processes = psutil.Process(server.terminal.pid).children()
    seen = repr([(process.cmdline(), process.environ()) for process in processes]) + server.stop()
    files = [path for folder in (project.base, Path.home()) for path in folder.rglob("*") if path.is_file()]
    seen += repr([path.read_bytes() for path in files])
    for secret in (server.link.partition("=")[2], server.cookie.partition("=")[2], server.root.strip("/")):
        assert secret not in seen
    assert processes
    assert not any(process.is_running() for process in processes)


def test_the_browser_gets_a_link_of_its_own_which_ends_the_printed_one(quick, serve):
    os.mkfifo(quick.base / "opened")
    write(quick.base, {"browser": f'#!/bin/sh\necho "$1" > {quick.base}/opened\n'})
    (quick.base / "browser").chmod(0o755)
    server = serve(quick, env={"BROWSER": str(quick.base / "browser")})
    printed, server.link = server.link, (quick.base / "opened").read_text().strip()
    assert server.link != printed
    assert "No change is open" in server.sign_in().get().text
    assert server.request(f"/?{urlsplit(printed).query}").status == 403


@pytest.mark.parametrize(("args", "env"), [([], {"CODEX_THREAD_ID": "1"}), (["--read-only"], {})])
def test_an_agent_gets_a_page_that_cannot_decide(shared, serve, args, env):
    project = shared(proven_note)
    server = serve(project, *args, env=env).sign_in()
    assert "read-only" in server.greeting
    assert "data-verb" not in server.get("change?id=note").text
    for verb in ("accept", "comment", "seen", "prove", "land"):
        assert server.act(verb, "note", {"snapshot": ""}).json["code"] == "needs-person"


def test_the_guard_lets_an_agent_start_only_a_read_only_page(quick):
    commands = ("cl ui --read-only --port 8000", "cl ui", "script -qc 'env -i cl ui --no-open'")
    verdicts = [quick.cl("guard", "check", command, expect=None)["verdict"] for command in commands]
    assert verdicts == ["allow", "deny", "deny"]


def test_a_land_that_was_killed_is_finished_from_the_page(shared, serve):
    project = shared(proven_note)
    project.cl("accept", "note", "--yes")
    killed(project, "before", "update-ref -m", "land", "note")
    server = serve(project).sign_in()
    for page in ("", "change?id=note"):
        assert 'data-verb="resume"' in server.get(page).text
    assert server.act("resume", "", {"snapshot": ""}).status == 202
    assert (server.outcome()["code"], project.state_of("note")) == ("", "archived")


def test_a_stack_lands_in_order_and_only_as_it_was_shown(empty, serve):
    project = proven_note(empty, acceptance={"low": "none"})
    write(project.cl("change", "new", "upper", "--parent", "note", "--why", "More")["sandbox"], {"docs/up.md": "Up.\n"})
    project.contract("upper", [DOCS_CLAIM])
    project.cl("prove", "upper")
    server = serve(project).sign_in()
    assert "It lands after" in server.get("change?id=upper").text
    server.act("land", "note")
    assert not server.outcome()["code"]

    before = server.shown("upper")
    with (project.state / "locks/land").open("ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        server.act("land", "upper", before)
        while "Waiting for another Land." not in server.get("activity").json["steps"]:
            server.get("pulse")
        write(project.sandbox("upper"), {"docs/up.md": "Unseen.\n"})
        project.cl("prove", "upper")
    assert server.outcome()["code"] == "stale-snapshot"
    server.act("land", "upper")
    assert (server.outcome()["code"], project.read("docs/up.md")) == ("", "Unseen.\n")


def test_changes_in_odd_states_have_pages_that_say_what_to_do(empty, serve):
    project = empty.start({"docs": empty.docs_check}, budget={"attempts": 1})
    project.cl("change", "new", "draft", "--why", "Later")
    shutil.rmtree(project.note("broken"))
    project.note("dropped")
    project.cl("change", "abandon", "dropped")
    project.note("spent", {"docs/spent.md": "TODO\n"})
    project.cl("prove", "spent", expect=1)
    server = serve(project).sign_in()
    expected = {
        "": "Its budget is spent",
        "history?days=7": "dropped",
        "change?id=draft": "Its contract is not valid yet",
        "change?id=broken": "sandbox-missing",
        "change?id=dropped": "cl change restore dropped",
        "change?id=spent": 'data-verb="renew"',
        "change?id=spend": "Did you mean `spent`?",
        "change?id=spent&since=0": "no such snapshot",
    }
    assert [page for page, words in expected.items() if words not in server.get(page).text] == []
    assert not server.act("renew", "spent").json["code"]
    assert project.cl("status", "spent")["next"]["owner"] == "agent"
    project.commit({"changeloop.yaml": "checks: ["})
    assert "changeloop.yaml" in server.get().text


def test_without_a_terminal_it_is_read_only_and_a_taken_port_is_named(quick):
    with quick.spawn("ui", "--json") as process:
        assert "read-only" in process.stderr.readline()
        port = urlsplit(process.stderr.readline().split()[1]).port
        assert quick.cl("ui", "--port", port, expect=2).error == "bad-port"
        with socket.create_connection(("127.0.0.1", port)) as connection:
            connection.sendall(b"GET / HTTP/1.0\r\n\r\n")
            assert b" 403 " in connection.recv(100)
        process.send_signal(signal.SIGINT)
        assert json.loads(process.stdout.read())["read_only"] is True


def test_a_policy_that_changes_while_it_runs_applies_and_signed_is_never_met(shared, serve):
    project = shared(proven_note)
    server = serve(project).sign_in()
    before = server.shown("note")
    signed = {"acceptance": {"low": "signed"}}
    project.commit({"changeloop.yaml": yaml.safe_dump(project.config | signed)})
    assert server.act("accept", "note", before).json["code"] == "stale-page"
    assert "It needs your signature" in server.get("change?id=note").text
    assert server.act("accept", "note").json["code"] == "level-too-low"
    assert project.state_of("note") == "proven"


def test_a_decision_is_bound_to_the_waivers_and_a_waiver_to_its_basis(quick, serve):
    quick.note(files={"docs/note.md": "TODO\n"})
    quick.cl("prove", "note", expect=1)
    server = serve(quick).sign_in()
    before = server.shown("note")
    assert server.act("accept", "note").json["code"] == "not-proven"
    basis = re.search(r'data-name="check%3Adocs" data-basis="(\w+)"', server.get("change?id=note").text)[1]
    waiver = {"name": "check%3Adocs", "text": "It is a list of things to do"}
    assert server.act("waive", "note", before, basis="0", **waiver).json["code"] == "stale-page"
    assert server.act("waive", "note", before, basis=basis, **waiver | {"text": " "}).json["code"] == "usage"
    assert not server.act("waive", "note", before, basis=basis, **waiver).json["code"]
    assert server.act("accept", "note", before).json["code"] == "stale-page"
    assert not server.act("revoke", "note", name="check%3Adocs").json["code"]
    assert quick.cl("status", "note").check("docs")["status"] == "fail"


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_land_that_ends_with_the_server_can_be_done_again(shared, serve, ending):
    project = shared(proven_note)
    project.cl("accept", "note", "--yes")
    os.mkfifo(pipe := project.base / "moving")
    hook = project.root / ".git/hooks/reference-transaction"
    stall = f"rm {hook}; echo > {pipe}; exec tail -f /dev/null"
    write(project.root, {hook: f'#!/bin/sh\nif [ "$1" = prepared ] && grep -q refs/heads/main; then {stall}; fi\n'})
    hook.chmod(0o755)
    server = serve(project).sign_in()
    shown = server.shown("note")
    assert server.act("land", "note", shown).status == 202
    pipe.read_text()
    assert server.act("land", "note", shown).json["code"] == "busy"
    server.terminal.kill(ending)
    server.terminal.wait()
    project.cl("land", "--resume")  # it waits for the interrupted one, which puts everything back
    assert (project.state_of("note"), project.git("status", "--porcelain", "docs")) == ("accepted", "")
    project.cl("land", "note")
    assert (project.state_of("note"), project.read("docs/note.md")) == ("archived", "Notes.\n")
