"""What the page records, and what it knows of other processes, without a browser."""

import os
import signal
import sys

from support import CL


def test_decisions_from_the_page_are_marked_in_the_proof_which_verifies(quick, serve):
    start = quick.git("rev-parse", "HEAD").strip()
    quick.note(files={"docs/note.md": "TODO\n"})
    quick.cl("prove", "note", expect=1)
    quick.cl("waive", "note", "docs", "--reason", "It is a list", "--yes")
    assert not serve(quick).sign_in().act("accept", "note").json["code"]
    assert "(terminal, on the page)" in quick.run("status", "note").out
    quick.cl("land", "note")
    proof = quick.proof("note")
    assert (proof["acceptance"]["level"], proof["acceptance"]["via"]) == ("terminal", "page")
    assert "via" not in proof["checks"][0]["waiver"]
    assert "on the page" in quick.run("verify", f"{start}..HEAD").out


def test_a_reason_is_cleaned_as_a_comment_is(quick, serve):
    quick.note()
    server = serve(quick, env={"SHOP_TOKEN": "open-sesame-4711"}).sign_in()
    assert not server.act("reject", "note", text="It prints open-sesame-4711 \ud83d").json["code"]
    [rejection] = quick.cl("comment", "list", "note")["rejections"]
    reason = ascii(rejection["reason"])
    assert (reason[1:10], reason[-2]) == ("It prints", "?")
    assert "sesame" not in reason + (quick.state / "ledger.jsonl").read_text()


def test_a_bare_proof_is_shown_while_it_runs_and_no_longer(empty, serve):
    os.mkfifo(pipe := empty.base / "running")
    project = empty.start({"docs": {"run": f"cat {pipe}", "inputs": ["docs/**"]}})
    project.note()
    server = serve(project).sign_in()
    with project.spawn("prove", "note") as proof, pipe.open("w"):
        assert server.get("pulse").json["running"] == {"note": "proving: docs"}
        assert '<div id="running">' in server.get().text
        page = server.get("change?id=note").text
        assert ("Its checks are running" in page, 'data-verb="prove"' in page) == (True, False)
        proof.send_signal(signal.SIGKILL)
    assert server.get("pulse").json["running"] == {}


def test_a_check_gets_a_page_that_cannot_decide_even_at_a_terminal(empty):
    script = empty.base / "start.py"
    script.write_text(
        "import os, sys, pexpect\n"
        "env = {name: value for name, value in os.environ.items() if not name.startswith('CL_')}\n"
        f"with pexpect.spawn({CL[0]!r}, {[*CL[1:], 'ui', '--no-open']!r}, env=env, timeout=60) as page:\n"
        "    sys.exit(page.expect(['The page is read-only', 'You decide as']))\n"
    )
    project = empty.start({"docs": {"run": [sys.executable, str(script)], "inputs": ["docs/**"]}})
    project.note()
    assert project.cl("prove", "note").check("docs")["status"] == "pass"


def test_a_diff_says_when_only_line_ends_change(empty, serve):
    project = empty.start({"docs": empty.docs_check}, {"docs/two.md": "One.\nTwo.\n"})
    (project.note() / "docs/two.md").write_bytes(b"One.\r\nTwo.\r\n")
    server = serve(project).sign_in()
    files = "files?old={base}&new={snapshot}&paths=".format(**server.shown("note"))
    assert "line ends change" in server.get(f"{files}docs/two.md").text
    assert "line ends change" not in server.get(f"{files}docs/note.md").text
