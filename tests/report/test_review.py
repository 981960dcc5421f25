import html
import json
import re
from pathlib import Path

from changeloop.change.answers import ChangeStatus
from changeloop.change.proof_file import ProofFile
from changeloop.report.markdown import pull_request_body
from changeloop.store.codec import from_json

from support import DOCS_CLAIM, write


def text_of(project, *args, **how):
    page = Path(project.cl("report", *args, **how)["file"]).read_text()
    return " ".join(html.unescape(re.sub(r"<style>.*</style>|<[^>]+>", "", page, flags=re.DOTALL)).split())


def test_an_archived_change_is_reported_from_a_fresh_clone(empty):
    project = empty.start(checks={"docs": empty.docs_check}, land={"strategy": "merge"})
    project.note(files={"docs/note.md": "A remarkable note.\n"})
    project.land("note")
    project.commit({"docs/later.md": "Later.\n"})
    at_home = text_of(project, "note")
    assert "It printed nothing" in at_home
    assert "not at hand" not in at_home.lower()

    project.git("clone", "-q", project.root, project.base / "fresh")
    fresh = text_of(project, "note", cwd=project.base / "fresh")
    for expected in ("A remarkable note.", "Accepted by Ann", "was not checked here", "its log are not at hand"):
        assert expected in fresh
    assert "later.md" not in fresh
    assert "1 landed" in text_of(project, cwd=project.base / "fresh")
    assert project.run("report", "note", "--markdown").out == pull_request_body(
        from_json(ProofFile, project.proof("note")).status()
    )

    shallow = project.base / "shallow"
    project.git("clone", "-q", "--depth=1", project.root.as_uri(), shallow)
    assert "too shallow" in text_of(project, "note", cwd=shallow)
    [proof] = shallow.glob("openspec/changes/archive/*/proof.json")
    project.commit({str(proof): json.dumps(project.proof("note") | {"claims": [3]})}, cwd=shallow)
    assert "claims.0" in project.cl("report", "note", cwd=shallow, expect=2)["error"]["message"]


def test_a_draft_a_lost_sandbox_and_an_abandoned_change_have_pages(quick):
    sandbox = Path(quick.cl("change", "new", "idea", "--why", "An idea")["sandbox"])
    quick.git("mv", "docs/guide.md", "docs/manual.md", cwd=sandbox)
    write(sandbox, {"logo.bin": b"\0\1", "src/prices.py": None})
    write(sandbox, {"src/prices.py/inner.txt": "In its place.\n"})
    draft = text_of(quick, cwd=sandbox)
    assert draft.count("In its place.") == 1
    for expected in ("contract is not valid", "docs/guide.md → docs/manual.md", "binary", "deleted"):
        assert expected in draft
    sandbox.rename(quick.base / "elsewhere")
    assert "cl change restore idea" in text_of(quick, "idea")
    quick.cl("change", "abandon", "idea")
    assert "logo.bin" in text_of(quick, "idea")


def test_a_huge_diff_and_log_are_cut_and_the_page_says_so(empty):
    project = empty.start(checks={"docs": {"run": "echo first; seq 1000000; echo last", "inputs": ["docs/guide.md"]}})
    files = {f"docs/many/{number}.md": "Same.\n" for number in range(4997)}
    project.note(files=files | {"docs/a.md": "line\n" * 5000, "docs/b.md": "x" * 9000, "docs/c.md": "y\n" * 2**20})
    project.cl("prove", "note")
    text = text_of(project, "note", "--out", "../page.html")
    assert (project.base / "page.html").stat().st_size < 400_000
    for expected in ("shows 100 of 5,000 files", "more lines not shown", "long lines end", "larger than 1 MiB"):
        assert expected in text
    assert re.search(r"first 1 2 .*\[Cut: [\d,]+ bytes.* 1000000 last", text)


def test_a_pull_request_body_keeps_foreign_text_as_text(quick):
    says = "a | <img src=x> [link](y) @team fixes #1 `code` \x1b[2J snake_case"
    quick.change("note", {"docs/note.md": "Notes.\n"}, [DOCS_CLAIM | {"says": says}])
    answer = from_json(ChangeStatus, quick.cl("prove", "note").json)
    body = quick.cl("report", "note", "--markdown", "--out", "../body.md")["markdown"]
    assert body == pull_request_body(answer) == (quick.base / "body.md").read_text()
    assert r"a \| \<img src=x\> \[link\](y) @&#8288;team fixes \#&#8288;1 \`code\` \\x1b\[2J snake_case" in body
    long = pull_request_body(answer._replace(claims=answer.claims * 5000, checks=answer.checks * 5000))
    assert len(long) < 65_536
    assert "Left out for length" in long


def test_open_hands_the_page_to_the_browser_and_bad_usage_gets_a_fix(quick):
    opened = quick.base / "opened"
    browser = quick.base / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > {opened}\n')
    browser.chmod(0o755)
    page = quick.cl("report", "--open", env={"BROWSER": str(browser)})["file"]
    assert opened.read_text().strip() == Path(page).as_uri()
    assert quick.cl("report", "--out", "docs", expect=2).error == "bad-out"
    assert quick.cl("report", "nothing", expect=2).error == "unknown-change"
    assert quick.cl("report", "--markdown", expect=2).error == "no-change-named"


def test_watch_follows_a_change_until_ctrl_c(quick):
    quick.note()
    assert quick.cl("status", "note", "--watch")["state"] == "building"
    watch = quick.at_terminal("status", "note", "--watch")
    watch.expect("cl prove note")
    quick.cl("prove", "note")
    watch.expect("cl accept note")
    watch.sendintr()
    assert "proven" in watch.read()
    assert watch.wait() == 0


def test_the_diff_masks_secrets_and_keeps_the_code_around_them(quick):
    token, body = "ghp_" + "a1B2" * 9, "c3D4" * 16
    quick.note(files={"docs/note.md": f"{token}\n-----BEGIN PRIVATE {'KEY'}-----\n{body}\nstill shown\n"})
    text = text_of(quick, "note")
    assert (token in text, body in text, "still shown" in text) == (False, False, True)


def test_a_malformed_proof_is_left_out_and_named(quick):
    quick.note()
    quick.land("note")
    path = next(quick.root.glob("openspec/changes/archive/*/proof.json"))
    proof, place = json.loads(path.read_text()), "openspec/changes/archive/2020-01-01-other/proof.json"
    for fault in ({"specs": None}, {"specs": {}}, {"claims": [{}]}):
        quick.commit({place: json.dumps(proof | fault | {"change": "other"})})
        quick.cl("spec", "trace")
        quick.cl("report")
        assert place in quick.cl("report", "other", expect=2).out
