"""What is typed or shown in Chromium when something comes between."""

import os

from playwright.sync_api import expect

from support import write


def open_note(page):
    with page.expect_navigation():
        page.click("#to-note")
    return page


def test_a_long_draft_outlasts_a_restart_whole(quick, visit):
    quick.note()
    page = open_note(visit(quick))
    page.click(".file .add i")
    page.keyboard.insert_text(draft := "word " * 2001)
    page.click(".editor .primary")
    expect(page.locator(".editor .error")).to_contain_text("longer than 10,000")
    page.server.stop()
    expect(open_note(visit(quick)).locator(".editor textarea")).to_have_value(draft)


def test_a_refusal_is_not_shown_beside_the_decision_that_follows(quick, visit):
    quick.note()
    quick.cl("prove", "note")
    page = open_note(visit(quick))
    write(quick.sandbox("note"), {"docs/note.md": "Other notes.\n"})
    quick.cl("prove", "note")
    page.click("[data-verb=accept]")
    with page.expect_navigation():
        page.click("#confirm .primary")
    expect(page.locator("#code")).to_contain_text("Nothing was decided")
    page.click("[data-verb=accept]")
    page.click("#confirm .primary")
    page.wait_for_selector("[data-verb=land]")
    assert "Nothing was decided" not in page.inner_text("main")
    page.reload()
    assert "Nothing was decided" not in page.inner_text("main")


def test_a_refresh_leaves_the_focus_in_what_is_being_typed(quick, visit):
    quick.note()
    quick.cl("comment", "add", "note", "docs/note.md:1", "Which notes?", "--yes")
    page = open_note(visit(quick))
    page.click(".file .writing textarea")
    page.keyboard.type("Neve")
    assert page.evaluate("import('./static/live.js').then(live => live.refresh())")
    page.keyboard.type("r mind")
    assert page.input_value(".file .writing textarea") == "Never mind"
    assert page.inner_text(".file .writing button") == "Withdraw"


def test_progress_ends_with_the_server(empty, visit):
    os.mkfifo(pipe := empty.base / "never")
    project = empty.start({"docs": {"run": f"cat {pipe}", "inputs": ["docs/**"]}})
    project.note()
    page = open_note(visit(project))
    page.click("[data-verb=prove]")
    page.click("#confirm .primary")
    expect(page.locator("#activity")).to_contain_text("running docs")
    page.server.stop()
    expect(page.locator("#activity")).to_contain_text("cl ui has stopped")
