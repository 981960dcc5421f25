"""`cl ui` in Chromium."""

import os
import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from support import DELTA, DOCS_CLAIM, SPEC, write

HOSTILE = '"></textarea></pre><img id=intruder src=x onerror="alert(1)"><script>alert(2)<\\script>{{ 7*7 }}'
LINES = "".join(f"Line {number}.\n" for number in range(1, 31))
EDITED = LINES.replace("Line 10.\nLine 11.\n", "Ten.\nEleven.\n")


def reviewable(empty):
    project = empty.start({"docs": empty.docs_check}, {"docs/long.md": LINES, "openspec/specs/prices/spec.md": SPEC})
    project.note(files={"docs/long.md": EDITED, "docs/other.md": "Other.\n"})
    project.cl("prove", "note")
    return project


@pytest.fixture
def elsewhere(private_home):
    """Another server on this host, such as an agent may start."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=private_home)) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def go(page, selector):
    with page.expect_navigation():
        page.click(selector)


def decide(page, verb, reason=None):
    page.locator(f"button[data-verb={verb}]").first.click()
    if reason:
        page.fill("#confirm textarea", reason)
    page.click("#confirm .primary")


def file(page, path):
    return page.locator(f'.file[data-path="{path}"]')


def test_a_review_by_keyboard_goes_to_the_agent_and_comes_back(shared, visit, audit):
    project = shared(reviewable)
    page = visit(project)
    keys = page.keyboard
    keys.press("j")
    with page.expect_navigation():
        keys.press("Enter")
    expect(file(page, "docs/long.md")).to_contain_text("Eleven.")
    for key in ("j", *["ArrowDown"] * 6, "Shift+ArrowDown", "c"):
        keys.press(key)
    keys.type("Use digits")
    page.reload()
    expect(page.locator(".editor")).to_contain_text("lines 10\u201311")
    expect(page.locator(".editor textarea")).to_have_value("Use digits")
    page.press(".editor textarea", "Control+Enter")
    expect(file(page, "docs/long.md").locator(".add + .thread .words")).to_have_text("Use digits")
    [comment] = project.cl("comment", "list", "note")["comments"]
    assert (comment["file"], comment["line"], comment["end_line"]) == ("docs/long.md", 10, 11)
    expect(page.locator("[data-verb=accept], .editor")).to_have_count(0)

    file(page, "docs/long.md").locator(".del i").first.click()
    audit(page, ((1280, "dark"), (360, "light")))
    page.fill(".editor textarea", "This one was fine")
    page.click(".editor .primary")
    expect(page.locator("#conversation .quote").last).to_have_text("Line 10.")
    page.focus(".fold")
    for seen in "12":
        keys.press("v")
        expect(page.locator("#seen-count")).to_have_text(seen)
    keys.press("r")
    keys.type("Numbers, please")
    keys.press("Control+Enter")
    expect(page.locator("#conversation")).to_contain_text("Numbers, please")

    write(project.sandbox("note"), {"docs/long.md": "Title.\n" + EDITED.replace("Eleven.", "Eleven: 11.")})
    for number in "12":
        project.cl("comment", "reply", "note", number, "Digits it is")
    project.cl("prove", "note")
    page.reload()
    expect(page.locator("#conversation")).to_contain_text("docs/long.md:11-12")
    expect(file(page, "docs/other.md").locator("input")).to_be_checked()
    expect(file(page, "docs/long.md").locator("input")).not_to_be_checked()
    with page.expect_navigation():
        keys.press("s")
    expect(page.locator(".file .add code")).to_have_text(["Title.", "Eleven: 11."])
    expect(page.locator(".file")).to_contain_text("Digits it is")
    page.click(".whole")
    expect(page.locator(".file")).to_contain_text("Line 30.")


def test_accepting_landing_and_undoing(shared, visit, audit):
    project = shared(reviewable)
    page = visit(project)
    go(page, "#to-note")
    page.keyboard.press("a")
    audit(page, ((360, "dark"),))
    page.keyboard.press("Enter")
    page.wait_for_selector("[data-verb=land]")
    [entry] = [entry for entry in project.cl("log")["entries"] if entry["event"] == "accept"]
    assert (entry["level"], entry["via"]) == ("terminal", "page")

    project.commit({"docs/guide.md": "A longer guide.\n"})
    decide(page, "land")
    page.wait_for_selector("[data-verb=undo]")
    expect(page.locator("#activity")).to_contain_text(re.compile("note has landed on main.*pass docs"))
    assert project.read("docs/long.md") == EDITED
    go(page, "nav >> text=History")
    expect(page.locator("#recent")).to_contain_text("terminal, on the page")
    audit(page)
    go(page, "#closed >> text=note")
    decide(page, "undo")
    page.wait_for_selector("#bar[data-open]")
    assert project.read("docs/long.md") == LINES


def test_a_stale_snapshot_is_refused_and_a_conflict_is_shown(shared, visit):
    project = shared(reviewable)
    page = visit(project)
    go(page, "#to-note")
    file(page, "docs/other.md").locator(".add i").click()
    page.keyboard.type("Which other?")
    write(project.sandbox("note"), {"docs/other.md": "Slipped in.\nOther.\n"})
    project.cl("prove", "note")
    expect(page.locator("#moved")).to_be_visible()
    with page.expect_navigation():
        decide(page, "accept")
    expect(page.locator("#code")).to_contain_text("Nothing was decided")
    expect(page.locator(".file .add code")).to_have_text(["Slipped in."])
    assert project.state_of("note") == "proven"

    page.click(".editor .primary")  # the draft is of the earlier snapshot
    expect(page.locator("#conversation")).to_contain_text("docs/other.md:2")
    page.fill("#conversation textarea", "Never mind")
    page.click("#conversation .writing button")
    page.click("[data-verb=accept]")
    project.cl("comment", "reply", "note", "1", "One more thing")
    page.click("#confirm .primary")
    expect(page.locator("#activity")).to_contain_text("Nothing was decided")
    expect(page.locator("#conversation")).to_contain_text("One more thing")
    decide(page, "accept")
    page.wait_for_selector("[data-verb=land]")
    project.commit({"docs/long.md": LINES.replace("Line 10.", "X.")})
    decide(page, "land")
    expect(page.locator("#activity")).to_contain_text("docs/long.md: Both sides changed it.")
    expect(page.locator("#activity")).to_contain_text("cl change sync note")
    assert project.state_of("note") == "accepted"


def test_the_inbox_and_the_other_decisions(empty, visit, audit):
    project = empty.start({"docs": empty.docs_check}, {"openspec/specs/prices/spec.md": SPEC})
    page = visit(project)
    expect(page.locator("#inbox")).to_contain_text("No change is open")
    go(page, "nav >> text=History")
    claim = {"id": "rounds", "scenario": "Tenths add up", "check": "human"}
    project.change("risky", {"docs/risky.md": "Risk.\n"}, [claim], {"prices": DELTA}, risk="high")
    project.cl("change", "new", "upper", "--parent", "risky", "--why", "More")
    project.note("asks")
    project.cl("ask", "asks", "Which shelf?", "--option", "Top", "--option", "Low")
    project.note("fails", {"docs/fails.md": "TODO\n"})
    project.note("driven")
    project.cl("prove", "risky", expect=1)
    project.cl("prove", "fails", expect=1)
    os.mkfifo(pipe := project.base / "go-on")
    go(page, "nav >> text=Inbox")
    with project.spawn("run", "driven", "--agent", f"echo Reading the guide; cat {pipe}") as runner:
        try:
            expect(page.locator("#running")).to_contain_text("Reading the guide")
            expect(page.locator(".stack .title a")).to_have_text(["risky", "upper"])
            assert sorted(page.locator("#waiting .move").all_inner_texts()) == ["Answer", "Approve"]
            expect(page.locator("#blocked")).to_contain_text("The check docs did not pass")
            audit(page)
        finally:
            runner.terminate()

    go(page, "#to-asks")
    page.click("[data-fills] >> text=Low")
    page.click(".writing button")
    expect(page.locator("#conversation")).to_contain_text("answered")
    assert project.cl("status", "asks")["questions"][0]["answer"]["text"] == "Low"
    decide(page, "prove")
    expect(page.locator("#activity")).to_contain_text("asks is proven.")

    page.goto(page.url.replace("asks", "risky"))
    expect(page.locator("#specs")).to_contain_text("Requirement: Rounding")
    decide(page, "approve")
    expect(page.locator("#why")).to_contain_text("The contract was approved by Ann")

    page.goto(page.url.replace("risky", "fails"))
    decide(page, "waive", "It is a list of things to do")
    page.wait_for_selector("[data-verb=revoke]")
    assert project.cl("status", "fails").check("docs")["status"] == "waived"

    page.goto(page.url.replace("fails", "driven"))
    expect(page.locator("#receipts")).to_contain_text("Reading the guide")
    page.server.stop()
    expect(page.locator("#offline")).to_be_visible()


def test_markup_stays_text(empty, visit, audit):
    project = empty.start({"docs": {"run": "cat docs/*.md; ! grep -r TODO docs", "inputs": ["docs/**"]}})
    name, secret = 'docs/"><img id=intruder>, 100% é.md', "ghp_" + "a1B2" * 9
    files = {name: f"TODO {HOSTILE}\n", os.fsdecode(b"docs/\xff.txt"): f"Latin {secret}\n"}
    project.change("note", files, [DOCS_CLAIM | {"says": HOSTILE}])
    project.cl("prove", "note", expect=1)
    project.cl("ask", "note", HOSTILE, "--option", HOSTILE)
    page = visit(project)
    expect(page.locator("#inbox")).to_contain_text(HOSTILE)
    go(page, "#to-note")
    page.locator(".file .add i").first.click()
    page.fill(".editor textarea", HOSTILE)
    page.click(".editor .primary")
    for place in (".file .add", ".file .words", "#claims", "#receipts .log", "[data-fills]", "#timeline"):
        expect(page.locator(place).first).to_contain_text(HOSTILE)
    expect(page.locator(".fold").first).to_have_text(name)
    expect(page.locator(".file").nth(1)).to_contain_text("Latin")
    assert secret not in page.content()
    assert project.cl("comment", "list", "note")["comments"][0]["file"] == name
    audit(page)
    assert page.locator("#intruder, body script").count() == 0


def test_no_other_page_can_use_the_session(shared, visit, browser, elsewhere):
    project = shared(reviewable)
    page = visit(project)
    inbox = page.url
    with browser.new_context() as stranger:
        other = stranger.new_page()
        for address in (inbox, page.server.link):
            assert other.goto(address).status == 403
            expect(other.locator("body")).to_contain_text("Press Enter")

    go(page, "#to-note")
    shown = page.evaluate("({...document.querySelector('#bar').dataset})")
    neighbour = page.context.new_page()
    neighbour.goto(elsewhere)
    assert page.context.cookies(elsewhere) == []
    attempt = """([url, shown]) => fetch(url, {
        method: "POST", mode: "no-cors", credentials: "include",
        body: JSON.stringify({verb: "accept", change: "note", shown}),
    }).catch(() => null)"""
    neighbour.evaluate(attempt, [f"{inbox}act", shown])
    assert project.state_of("note") == "proven"
    page.evaluate(attempt, [f"{inbox}act", shown])
    assert project.state_of("note") == "accepted"


def test_a_long_diff_loads_only_what_is_near(quick, visit):
    quick.note(files={f"docs/{number:03}.md": LINES for number in range(200)})
    page = visit(quick)
    go(page, "#to-note")
    page.fill("#filter", "199")
    expect(page.locator(".file:visible")).to_contain_text(["Line 30."])
    assert page.locator(".file").count() == 202
    assert page.locator(".file .diff").count() < 30
