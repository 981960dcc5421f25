"""Comments on lines: who may write them, what they block, and where they are after an edit."""

import shlex

import pytest

from changeloop.change.anchors import Anchor, follow
from changeloop.git import trees
from changeloop.git.process import Git

from support import CL, write

LINES = [
    "def total(prices):",
    "    net = sum(prices)",
    "    tax = net * RATE",
    "    return net + tax",
    "",
    "RATE = 0.2",
]


def text(*lines, end="\n"):
    return "".join(line + end for line in lines)


@pytest.mark.parametrize(
    ("lines", "files", "now"),
    [
        pytest.param((3, 3), {"a.py": text("# Sums.", "", *LINES)}, ("a.py", 5, 5, False), id="lines above"),
        pytest.param((3, 3), {"a.py": text(*LINES[:3], "x", *LINES[3:])}, ("a.py", 3, 3, False), id="a line below"),
        pytest.param((3, 3), {"a.py": text("x", *LINES, end=" \r\n")}, ("a.py", 4, 4, False), id="line ends"),
        pytest.param(
            (3, 3),
            {"a.py": text(*LINES[:2], "    log()", "    tax = round(net * RATE)", *LINES[3:])},
            ("a.py", 4, 4, False),
            id="edited",
        ),
        pytest.param((6, 6), {"a.py": text(LINES[5], *LINES[:5])}, ("a.py", 1, 1, False), id="moved up"),
        pytest.param((3, 3), {"a.py": None, "b/ü c.py": text("x", *LINES)}, ("b/ü c.py", 4, 4, False), id="renamed"),
        pytest.param(
            (2, 3),
            {"a.py": text(LINES[5]), "b.py": text("import a", *LINES[:4])},
            ("b.py", 3, 4, False),
            id="moved out",
        ),
        pytest.param((2, 4), {"a.py": text(*LINES[:2], "x", *LINES[2:])}, ("a.py", 2, 5, False), id="a range grows"),
        pytest.param((2, 4), {"a.py": text(LINES[0], *LINES[2:])}, ("a.py", 2, 3, False), id="a range shrinks"),
        pytest.param((3, 3), {"a.py": text(*LINES[:2], *LINES[3:])}, ("a.py", 3, 3, True), id="removed"),
        pytest.param((6, 6), {"a.py": ""}, ("a.py", 1, 1, True), id="emptied"),
        pytest.param((3, 3), {"a.py": None}, ("a.py", 3, 3, True), id="deleted"),
    ],
)
def test_lines_are_followed(empty, lines, files, now):
    empty.git("init", "-q")
    git = Git(empty.root)
    old = trees.edited(git, trees.make(git, {}), {"a.py": text(*LINES).encode()})
    new = trees.edited(git, old, {path: None if each is None else each.encode() for path, each in files.items()})
    assert follow(git, Anchor("a.py", *lines), old, new) == now


@pytest.mark.parametrize("elsewhere", ["a.py", "b.py"])
def test_a_removed_line_is_not_found_again_in_other_code(empty, elsewhere):
    empty.git("init", "-q")
    git = Git(empty.root)
    old = trees.edited(git, trees.make(git, {}), {"a.py": text(*LINES).encode()})
    files = {"a.py": text(*LINES[:2], *LINES[3:]), "b.py": ""}
    files[elsewhere] += text("def other():", LINES[2])
    new = trees.edited(git, old, {path: each.encode() for path, each in files.items()})
    assert follow(git, Anchor("a.py", 3, 3), old, new, in_place=True) == ("a.py", 3, 3, True)


def test_a_comment_blocks_through_a_sync_and_its_lines_removal_until_it_has_a_reply(quick):
    quick.commit({"docs/guide.md": text(*"abcdefgh")})
    sandbox = quick.note(files={"docs/guide.md": text(*"abcdefgh", "Prices are net.")})
    quick.accept("note")
    add = ("comment", "add", "guide.md:9", "Or gross?", "--yes")
    assert quick.cl(*add, cwd=sandbox / "docs", env={"CURSOR_AGENT": "1"}, expect=1).error == "needs-person"
    quick.cl(*add, cwd=sandbox / "docs")
    assert quick.cl("land", "note", expect=1).blockers == {"comment-open"}
    assert quick.cl("waive", "note", "comment-open", "--reason", "No", "--yes", expect=1).error == "not-waivable"

    quick.commit({"docs/guide.md": text("Title", *"abcdefgh")})
    quick.cl("change", "sync", "note")
    quick.git("gc", "-q", "--prune=now")
    assert quick.cl("status", "note").finding("comment-open")["place"] == "docs/guide.md:10"
    write(sandbox, {"docs/guide.md": text("Title", *"abcdefgh"), "docs/more.md": "More.\n"})
    blocked = quick.cl("prove", "note", expect=1)
    assert "the line is gone: `Prices are net.`): Or gross?" in blocked.finding("comment-open")["message"]
    assert blocked["next"]["command"].startswith("cl comment reply note 1")

    assert quick.cl("comment", "reply", "1", "Dropped", cwd=sandbox, env={"CURSOR_AGENT": "1"})["state"] == "proven"
    [comment] = quick.cl("comment", "list", "note")["comments"]
    assert (comment["outdated"], comment["open"], comment["replies"][0]["by"]) == (True, False, "the agent")


def test_a_reply_does_not_bring_back_an_acceptance_from_before_the_comment(quick):
    quick.note()
    quick.accept("note")
    quick.cl("comment", "add", "note", "docs/note.md:1", "Wait, which notes?", "--yes")
    quick.cl("comment", "reply", "note", "1", "These")
    assert quick.cl("land", "note", expect=1).error == "not-accepted"


def test_a_bad_place_or_number_is_refused_and_nothing_is_recorded(quick):
    quick.note()
    refused = {
        "usage": ["docs/note.md", "docs/note.md:0", "docs/note.md:2-1", "docs/note.md:one"],
        "unknown-line": ["docs/note.md:2", "docs/note.md:1-2"],
        "unknown-file": ["docs/nope.md:1", "docs:1", "../../tally:1", f"{quick.tally}:1"],
    }
    for code, places in refused.items():
        assert {quick.cl("comment", "add", "note", place, "Why?", "--yes", expect=2).error for place in places} == {
            code
        }
    assert quick.cl("comment", "reply", "note", "1", "Done", expect=2).error == "unknown-comment"
    assert quick.cl("comment", "reply", "note", "rejection", "Done", expect=1).error == "not-rejected"
    assert quick.cl("comment", "list", "note")["comments"] == []


def test_a_driven_agent_finds_comments_and_rejections_in_its_brief(quick):
    quick.note(files={"docs/note.md": "One.\nTwo.\n"})
    quick.cl("prove", "note")
    quick.cl("comment", "add", "note", "docs/note.md:1-2", "Number these", "--yes")
    quick.cl("reject", "note", "--reason", "Too short", "--yes")
    brief = quick.base / "brief"
    agent = f"cat > {brief}; echo Three. >> docs/note.md; {shlex.join(CL)} comment reply 1 Done"
    assert quick.cl("run", "note", "--agent", agent)["state"] == "proven"
    for words in ("docs/note.md:1-2: Number these", "sent the change back: Too short", "cl comment reply note 1"):
        assert words in brief.read_text()


def test_the_next_acceptance_leads_with_the_review_the_replies_and_the_diff_since(quick):
    quick.commit({"docs/guide.md": text(*"abcdefgh")})
    sandbox = quick.note(files={"docs/guide.md": text(*"abcdefgh", "First draft")})
    secret = "ghp_" + "a1" * 18
    quick.cl("comment", "add", "note", "docs/guide.md:9", f"Drop {secret}", "--yes")
    quick.cl("reject", "note", "--reason", "Say more", "--yes")
    quick.commit({"docs/guide.md": text("From the target", *"abcdefgh")})
    quick.cl("change", "sync", "note")
    write(sandbox, {"docs/guide.md": text("From the target", *"abcdefgh", "First draft", "Second thoughts")})
    quick.cl("comment", "reply", "note", "1", "Gone\x1b[2J\nChecks")
    quick.cl("prove", "note")
    terminal = quick.at_terminal("accept", "note")
    for words in (
        "Why it was sent back",
        "Say more",
        "docs/guide.md:10",
        "Drop [redacted]",
        "Gone\\x1b[2J",
        "> Checks",
    ):
        terminal.expect_exact(words)
    terminal.expect_exact("Claims")
    added = [words for words in ("+From the target", "+First draft", "+Second thoughts") if words in terminal.before]
    assert added == ["+Second thoughts"]
    terminal.expect_exact("+First draft")  # nobody has been shown the whole diff yet
    terminal.sendline("y")
    terminal.read()
    assert terminal.wait() == 0
