"""Moving uncommitted work into a sandbox."""

import pytest

from killing import killed
from support import DOCS_CLAIM, write

NEW = ("change", "new", "note", "--why", "Notes")


def at_work(project):
    write(project.root, {"keys.local": "hunter2\n"})
    project.start(
        {"docs": project.docs_check}, {".gitattributes": "docs/guide.md filter=trip\n"}, setup={"copy": ["keys.local"]}
    )
    write(project.root, {"docs/guide.md": "Staged.\n", "docs/staged.md": "Staged only.\n"})
    project.git("add", "docs")
    work = {"docs/guide.md": "Better.\n", "docs/staged.md": None, "docs/n e w/ü.md": b"New\r\n", "src/prices.py": None}
    write(project.root, work | {"mine.local": "Ignored.\n"})
    return project


@pytest.fixture
def busy(shared):
    return shared(at_work)


def assert_moved(project):
    assert (project.git("status", "--porcelain"), project.read("mine.local")) == ("", "Ignored.\n")
    assert project.cl("change", "show", "note")["files"] == ["docs/guide.md", "docs/n e w/ü.md", "src/prices.py"]
    assert (project.sandbox("note") / "docs/n e w/ü.md").read_bytes() == b"New\r\n"
    assert project.git("show", "refs/changeloop/taken/note:docs/guide.md") == "Better."
    assert {b"Staged.\n", b"Staged only.\n"} <= set(project.trash())
    assert not list(project.root.glob(".git/**/*.lock"))


def test_the_work_moves_and_lands(busy):
    busy.cl(*NEW, "--take")
    assert_moved(busy)
    busy.contract("note", [DOCS_CLAIM])
    busy.land("note")
    assert (busy.read("docs/guide.md"), busy.git("status", "--porcelain")) == ("Better.\n", "")


def test_without_the_flag_it_is_named_and_the_hint_works(busy):
    before = busy.everything()
    [note] = busy.cl(*NEW)["notes"]
    assert ("docs/guide.md" in note, busy.everything()) == (True, before)
    busy.cl(*note.split("`")[1].split()[1:])
    assert_moved(busy)


def test_a_copied_file_stays_even_if_git_does_not_ignore_it(busy):
    write(busy.root, {".gitignore": ""})
    busy.git("add", "keys.local")
    busy.cl(*NEW, "--take")
    assert busy.read("keys.local") == "hunter2\n"
    assert "keys.local" not in busy.git("rev-list", "--all", "--objects")


def test_work_that_conflicts_stays_where_it_is(busy):
    busy.note("first", {"docs/guide.md": "Other.\n"})
    before = busy.everything()
    assert busy.cl(*NEW, "--parent", "first", "--take", expect=1).error == "conflict"
    assert (busy.everything(), busy.sandbox("note").exists()) == (before, False)
    assert busy.cl("change", "new", "first", "--take", "--target", "other", expect=2).error == "id-taken"


def test_the_work_in_a_branchs_worktree_is_named_and_taken(quick):
    theirs = quick.base / "theirs"
    quick.git("worktree", "add", "-qb", "feature", theirs)
    quick.commit({"docs/a.md": "Committed.\n"}, cwd=theirs)
    write(theirs, {"docs/b.md": "Not yet.\n"})
    [note] = quick.cl(*NEW, "--from", "feature")["notes"]
    quick.cl(*note.split("`")[1].split()[1:])
    assert quick.cl("change", "show", "note")["files"] == ["docs/a.md", "docs/b.md"]
    assert quick.git("status", "--porcelain", cwd=theirs) == ""


def test_nothing_is_taken_from_a_sandbox_or_in_a_merge(quick):
    assert quick.cl(*NEW, "--take", cwd=quick.note("first"), expect=2).error == "usage"
    quick.git("switch", "-qc", "other")
    quick.commit({"docs/guide.md": "Other.\n"})
    quick.git("switch", "-q", "main")
    quick.git("merge", "--no-ff", "--no-commit", "other")
    assert quick.cl(*NEW, "--take", expect=1).error == "checkout-busy"


@pytest.mark.parametrize(
    ("when", "words", "place"),
    [
        ("after", "worktree add", None),
        ("after", "update-ref refs/changeloop/taken", None),
        ("before", "checkout-index", "sandbox"),
        ("before", "checkout-index", "checkout"),
        ("after", "checkout-index", "checkout"),
    ],
)
@pytest.mark.parametrize("way_out", [(*NEW, "--take"), ("doctor", "--fix")])
def test_a_killed_take_is_finished_and_loses_nothing(busy, when, words, place, way_out):
    folder = {"sandbox": busy.sandbox("note"), "checkout": busy.root, None: None}[place]
    killed(busy, when, words, *NEW, "--take", place=folder)
    if place:
        assert busy.cl("prove", "note", expect=1).error == "take-open"
    busy.cl(*(way_out if place else (*NEW, "--take")))
    assert_moved(busy)


def test_an_agent_must_ask_before_it_takes_the_persons_work(quick):
    assert quick.cl("guard", "check", "cl change new note --take", expect=None)["verdict"] == "ask"
