"""Recovery from a kill at any step."""

import os
import resource
import subprocess

import pytest

from killing import killed
from support import CL, write

WORK = {"docs/a.md": "A.\n", "docs/guide.md": "Better.\n", "docs/z.md": "Z.\n", "src/prices.py": None}

# Where the kill strikes, and the journal step in which that is.
KILLS = {
    "before the journal": ("after", "commit-tree", None),
    "planned": ("after", "--symbolic-full-name", "planned"),
    "before the files": ("before", "checkout-index", "files"),
    "in mid-checkout": ("filter", "", "files"),
    "before the ref": ("before", "update-ref -m", "ref"),
    "inside update-ref": ("hook", "", "ref"),
    "after the ref": ("after", "update-ref -m", "ref"),
    "while recording": ("after", "update-ref refs/changeloop/landed", "done"),
    "after the sandbox": ("before", "update-ref --stdin", "done"),
}


def accepted_beside_own_work(empty):
    project = empty.start({"docs": empty.docs_check}, {".gitattributes": "docs/guide.md filter=trip\n"})
    project.note(files=WORK)
    project.accept("note")
    write(project.root, {"staged.txt": "Staged.\n", "mine.txt": "Mine.\n", "pytest.ini": "[pytest]\n"})
    project.git("add", "staged.txt")
    return project


@pytest.fixture
def ready(shared):
    return shared(accepted_beside_own_work)


def assert_landed_once(project):
    assert project.git("status", "--porcelain") == " M pytest.ini\nA  staged.txt\n?? mine.txt"
    assert (project.read("docs/guide.md"), project.git("rev-list", "--count", "main")) == ("Better.\n", "2")
    assert (project.state_of("note"), project.sandbox("note").exists()) == ("archived", False)
    assert not list(project.root.glob(".git/**/*.lock"))
    assert project.cl("log", "--verify")["verified"]


@pytest.mark.parametrize("way_out", ["--resume", "--abort"])
@pytest.mark.parametrize("kill", KILLS)
def test_land_recovers_from_a_kill_at_every_step(ready, kill, way_out):
    when, words, step = KILLS[kill]
    before = ready.everything()
    killed(ready, when, words, "land", "note")
    if step:
        assert f'"step": "{step}"' in (ready.state / "journal.json").read_text()
        assert ready.state_of("note") == "landing"
    has_moved = ready.git("rev-list", "--count", "main") == "2"
    ready.cl("land", way_out)
    if not has_moved and (way_out == "--abort" or not step):
        assert ready.everything() == before
        ready.cl("land", "note")
    assert_landed_once(ready)


def test_recovery_itself_can_be_killed(ready):
    killed(ready, "before", "update-ref -m", "land", "note")
    killed(ready, "filter", "", "land", "--abort")
    killed(ready, "before", "checkout-index", "land", "--resume")
    ready.cl("land", "note")
    assert_landed_once(ready)


def test_every_other_command_names_the_way_out(ready):
    ready.note("other")
    ready.accept("other")
    killed(ready, "filter", "", "land", "note")
    for args in (
        ["status"],
        ["prove", "note"],
        ["prove", "other"],
        ["land", "other"],
        ["change", "abandon", "note"],
        ["doctor"],
    ):
        assert "cl land --resume" in ready.cl(*args, expect=None).out
    assert ready.state_of("other") == "accepted"


@pytest.mark.parametrize("way_out", ["--resume", "--abort"])
def test_an_edit_between_the_crash_and_the_recovery_goes_to_the_trash(ready, way_out):
    killed(ready, "before", "update-ref -m", "land", "note")
    write(ready.root, {"docs/a.md": "Typed after the crash.\n"})
    assert "trash" in ready.cl("land", way_out)["notes"][0]
    assert b"Typed after the crash.\n" in ready.trash()


def test_an_edit_after_the_commit_point_stays_where_it_is(ready):
    killed(ready, "after", "update-ref -m", "land", "note")
    write(ready.root, {"docs/a.md": "Typed after the crash.\n"})
    ready.cl("land", "--resume")
    assert ready.read("docs/a.md") == "Typed after the crash.\n"


@pytest.mark.parametrize("way_out", ["--resume", "--abort"])
def test_a_commit_between_the_crash_and_the_recovery_is_never_moved_back(ready, way_out):
    killed(ready, "filter", "", "land", "note")
    (ready.root / ".git/index.lock").unlink()
    ready.git("commit", "-qm", "Mine")
    ready.cl("land", way_out)
    assert "Mine" in ready.git("log", "--format=%s")
    assert ready.git("status", "--porcelain") == " M pytest.ini\n?? mine.txt"
    assert ready.state_of("note") == ("archived" if way_out == "--resume" else "accepted")


def test_a_torn_journal_and_a_torn_ledger_line_lose_nothing(ready):
    killed(ready, "filter", "", "land", "note")
    os.truncate(ready.state / "journal.json", 40)
    with (ready.state / "ledger.jsonl").open("a") as ledger:
        ledger.write('{"version":1,"numb')
    ready.cl("land", "--resume")
    assert_landed_once(ready)


@pytest.mark.parametrize("room", [100, 1500, 4000, 60_000])
def test_a_disk_that_fills_up_loses_nothing(empty, room):
    project = empty.start({"docs": empty.docs_check})
    project.note(files={"docs/guide.md": "Better.\n", "docs/large.md": "word " * 20_000})
    project.accept("note")
    before = project.everything()
    full = subprocess.run(
        [*CL, "land", "note"],
        cwd=project.root,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert full.returncode == 1, full.stderr
    project.cl("land", "--abort")
    assert project.everything() == before
    project.cl("land", "note")
    assert project.cl("log", "--verify")["verified"]


@pytest.mark.parametrize("words", ["update-ref refs/heads/change", "worktree add", "read-tree"])
def test_change_new_can_be_killed_and_run_again(quick, words):
    killed(quick, "after", words, "change", "new", "note")
    assert quick.cl("status", "note")["next"]["command"] == "cl change new note"
    quick.note()
    quick.land("note")


@pytest.mark.parametrize("words", ["update-index", "write-tree", "worktree add", "read-tree"])
def test_prove_can_be_killed_and_run_again(quick, words):
    quick.note()
    killed(quick, "after", words, "prove", "note")
    assert quick.cl("prove", "note")["state"] == "proven"


@pytest.mark.parametrize(
    "words", ["read-tree --reset", "update-ref refs/heads/change", "checkout-index", "update-ref -m"]
)
def test_sync_can_be_killed_and_run_again(ready, words):
    ready.commit({"docs/news.md": "News.\n"})
    killed(ready, "after", words, "change", "sync", "note")
    ready.cl("change", "sync", "note")
    sandbox = ready.sandbox("note")
    assert (ready.git("status", "--porcelain", cwd=sandbox), (sandbox / "docs/news.md").exists()) == ("", True)
    assert ready.cl("prove", "note")["state"] == "accepted"


@pytest.mark.parametrize("words", ["refs/changeloop/kept", "--ignored", "update-ref --stdin"])
def test_abandon_and_restore_can_be_killed_and_run_again(ready, words):
    write(ready.sandbox("note"), {"draft.local": "Ignored.\n"})
    killed(ready, "after", words, "change", "abandon", "note")
    ready.cl("change", "abandon", "note")
    killed(ready, "after", "worktree add", "change", "restore", "note")
    assert ready.cl("change", "restore", "note")["state"] == "accepted"
    assert (ready.sandbox("note") / "draft.local").read_text() == "Ignored.\n"


def test_undo_can_be_killed_and_run_again(ready):
    ready.cl("land", "note")
    killed(ready, "after", "update-ref -m", "land", "--undo", "note")
    assert ready.cl("land", "--undo", "note")["state"] == "proven"
    assert (ready.read("docs/guide.md"), ready.git("rev-list", "--count", "main")) == ("A guide.\n", "3")
