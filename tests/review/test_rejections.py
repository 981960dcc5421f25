"""Which edits answer a rejection."""

import pytest

from changeloop.change.substance import of_file

from support import DOCS_CLAIM, PRICES, ROUNDED, write


@pytest.mark.parametrize(
    ("path", "before", "after", "is_same"),
    [
        ("a.md", "Prices are net", "\ufeffprices  are\r\nnet.\n<!-- fixed -->", True),
        ("a.md", "价格不含税", "价格不含税。", True),
        ("a.md", "Prices are net", "Prices are gross", False),
        ("a.md", "Prices are net", "Prices are **net**", True),
        ("a.md", "At most 1.5", "At most 15", False),
        ("a.py", "def f():\n  return 'a'", 'def f():\r\n    """Done."""\r\n    return ("a")  # done\r\n', True),
        ("a.py", "def f():\n  a()", "def f():\n  a()\n  pass\n...", True),
        ("a.py", "if a:\n  b()\nc()", "if a:\n  b()\n  c()", False),
        ("a.py", "x = 'a b'", "x = 'a  b'", False),
        ("a.ts", "f(a,b)", "/* done */\nf(a, b) // done", True),
        ("a.ts", "f('// a')", "f('// b')", False),
        ("a.ts", "f('a', [b])", 'f("a", [b,]);', True),
        ("a.ts", "f('a;')", "f('a')", False),
        ("a.go", "x := a+b", "x := a + b // done", True),
        ("a.go", "x := a+b", "x := a-b", False),
        ("a.sh", "rm a", "# done\nrm a # done", True),
        ("a.yaml", "a:\n  b: 1", "# done\na:\n\n  b: 1  # done", True),
        ("a.yaml", "a:\n  b: 1", "a:\nb: 1", False),
        ("a.png", "\0a b", "\0a  b", False),
    ],
)
def test_wording_is_told_from_substance(path, before, after, is_same):
    assert (of_file(path, before.encode()) == of_file(path, after.encode())) is is_same


def is_rejected(project):
    return "rejected" in project.cl("status", "note").blockers


def test_only_an_edit_to_the_work_answers_a_rejection(quick):
    sandbox = quick.note(files={"src/prices.py": ROUNDED})
    quick.cl("reject", "note", "--reason", "Round half up", "--yes")
    write(sandbox, {"openspec/changes/note/proposal.md": "## Why\n\nOther words.\n", "docs/guide.md": "A guide..\n"})
    write(sandbox, {"src/prices.py": f"# Half up.\n{ROUNDED}\n", "src/empty.py": ""})
    quick.contract("note", [DOCS_CLAIM | {"says": "It rounds half up"}])
    assert is_rejected(quick)

    quick.commit({"src/prices.py": PRICES.replace("def label(price)", "def tag(price)"), "docs/news.md": "News.\n"})
    quick.cl("change", "sync", "note")
    quick.git("gc", "-q", "--prune=now")
    assert is_rejected(quick)
    synced = (sandbox / "src/prices.py").read_text()
    write(sandbox, {"src/prices.py": synced.replace(", 2)", ", 3)")})
    assert not is_rejected(quick)
    quick.cl("reject", "note", "--reason", "Not three", "--yes")
    write(sandbox, {"src/prices.py": synced + "\n"})
    assert "Round half up" in quick.cl("prove", "note", expect=1).finding("rejected")["message"]
    assert quick.cl("accept", "note", "--yes")["state"] == "accepted"


def test_resolving_a_conflict_is_no_answer(quick):
    sandbox = quick.note(files={"docs/guide.md": "A guide.\nOur line.\n"})
    quick.cl("reject", "note", "--reason", "Another line", "--yes")
    quick.commit({"docs/guide.md": "A guide.\nTheir line.\n"})
    quick.cl("change", "sync", "note", expect=1)
    write(sandbox, {"docs/guide.md": "A guide.\nTheir line.\nOur line.\n"})
    quick.cl("change", "sync", "note")
    assert is_rejected(quick)
    write(sandbox, {"docs/guide.md": "A guide.\nTheir line.\nAnother line.\n"})
    assert not is_rejected(quick)


def test_wording_with_a_reply_answers_it_and_a_person_must_then_accept(empty):
    project = empty.start({"docs": empty.docs_check}, acceptance={"low": "none"})
    sandbox = project.note(files={"docs/note.md": "Notes\n"})
    project.cl("reject", "note", "--reason", "End the sentence", "--yes")
    write(sandbox, {"docs/note.md": "Notes.\n"})
    assert "cl comment reply note rejection" in project.cl("prove", "note", expect=1).finding("rejected")["fix"]
    replied = project.cl("comment", "reply", "note", "rejection", "It has its full stop")
    assert (replied["state"], replied["next"]["owner"]) == ("proven", "human")
    assert project.cl("land", "note", expect=1).error == "not-accepted"

    write(sandbox, {"docs/note.md": "Notes\n"})
    assert is_rejected(project)
    write(sandbox, {"docs/note.md": "Notes.\n"})
    assert project.land("note")["state"] == "archived"
