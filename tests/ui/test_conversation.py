"""Answers, comments on removed lines, and work that overlaps, in Chromium."""

import os

from playwright.sync_api import expect

from support import write


def open_change(page, name):
    with page.expect_navigation():
        page.click(f"#to-{name}")
    return page


def test_an_answer_is_refused_if_the_sandbox_has_changed_and_stays_as_a_draft(quick, visit):
    sandbox = quick.note()
    quick.cl("ask", "note", "May it stay as it is?")
    page = open_change(visit(quick), "note")
    page.fill(".question textarea", "Yes")
    write(sandbox, {"docs/note.md": "Other notes.\n"})
    page.click(".question .writing button")
    page.wait_for_selector("#refused, .question .pill.good")
    assert quick.cl("status", "note")["questions"][0]["answer"] is None
    expect(page.locator(".file .add code")).to_have_text(["Other notes."])

    expect(page.locator(".question textarea")).to_have_value("Yes")
    page.click(".question .writing button")
    expect(page.locator(".question .words").last).to_have_text("Yes")
    assert "Nothing was decided" not in page.inner_text("main")


def test_a_comment_on_a_removed_line_stays_with_it_and_not_with_its_replacement(quick, visit):
    guide = "A guide.\r\nOne.\r\nTwo.\r\nThree.\r\nPrices are net.\r\nThe end.\r\n"
    quick.commit({"docs/guide.md": guide})
    sandbox = quick.note(files={"docs/guide.md": None, "docs/guía.md": guide.replace("net", "not net")})
    page = open_change(visit(quick), "note")
    page.click(".file .del i")
    page.fill(".editor textarea", "Keep this")
    page.click(".editor .primary")
    page.wait_for_selector(".file .words")
    told = quick.cl("status", "note").finding("comment-open")["message"]
    assert "docs/guía.md:5 (the line is gone: `Prices are net.`): Keep this" in told

    quick.commit({"docs/guide.md": f"Title.\r\n{guide}"})
    address = page.url
    page.goto("about:blank")  # a page that looks in the middle of a sync loads itself again, and aborts a reload
    quick.cl("change", "sync", "note")
    page.goto(address)
    expect(page.locator(".file .del + .thread .words")).to_have_text("Keep this")

    write(sandbox, {"docs/guía.md": f"Title.\r\n{guide}"})
    [comment] = quick.cl("comment", "list", "note")["comments"]
    assert (comment["file"], comment["line"], comment["outdated"]) == ("docs/guía.md", 6, False)


def test_a_blank_line_that_is_gone_is_not_quoted(quick):
    sandbox = quick.note(files={"docs/note.md": "One.\n\nTwo.\n"})
    quick.cl("comment", "add", "note", "docs/note.md:2", "Why a gap?", "--yes")
    write(sandbox, {"docs/note.md": "One.\nTwo.\n"})
    assert "(the line is gone): Why a gap?" in quick.cl("status", "note").finding("comment-open")["message"]


def test_sending_back_and_landing_warn_of_an_unsent_comment(quick, visit):
    quick.note()
    quick.accept("note")
    page = open_change(visit(quick), "note")
    page.click(".file .add i")
    page.keyboard.type("Which notes?")
    for verb in ("reject", "land"):
        page.click(f"[data-verb={verb}]")
        assert "Comments that you have not sent: 1." in page.inner_text("#confirm")
        page.click("#confirm [data-closes]")


def test_a_reply_is_not_said_to_be_all_that_an_unproven_change_lacks(quick, serve):
    quick.note()
    quick.cl("comment", "add", "note", "docs/note.md:1", "Which notes?", "--yes")
    assert "once each comment has a reply and it is proven." in serve(quick).sign_in().get("change?id=note").text


def proving_slowly(empty, visit):
    """The inbox, while the page proves `slow`, which never ends."""
    os.mkfifo(pipe := empty.base / "never")
    project = empty.start({"docs": {"run": f"cat {pipe}", "inputs": ["docs/**"]}})
    project.note("slow")
    project.note("other")
    page = open_change(visit(project), "slow")
    page.click("[data-verb=prove]")
    page.click("#confirm .primary")
    expect(page.locator("#activity")).to_contain_text("running docs")
    with page.expect_navigation():
        page.click("nav >> text=Inbox")
    page.wait_for_selector("#activity[aria-busy]")
    return project, page


def test_a_second_proof_is_told_what_the_page_is_busy_with(empty, visit):
    _, page = proving_slowly(empty, visit)
    open_change(page, "other").click("[data-verb=prove]")
    page.click("#confirm .primary")
    refusal = page.wait_for_selector("#confirm .error").inner_text()
    assert refusal.startswith("Nothing was started: the page is still proving slow.")


def test_other_pages_keep_up_while_the_page_proves_a_change(empty, visit):
    project, page = proving_slowly(empty, visit)
    project.cl("ask", "other", "Which shelf?")
    expect(page.locator("#waiting")).to_contain_text("Which shelf?")
    open_change(page, "other").wait_for_selector("#activity[aria-busy]")
    write(project.sandbox("other"), {"docs/other.md": "More.\n"})
    expect(page.locator("#moved")).to_be_visible()
