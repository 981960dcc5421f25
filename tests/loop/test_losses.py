"""Ways in which work could be lost, or a fault go untold."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from killing import killed
from support import CL, DOCS_CLAIM, Project, write

FOLDER = {"thing/inner": "In a folder.\n"}


def put(root, state):
    """Make `thing` absent (None), a link (a Path), a folder (a dict), an executable (a list) or a file."""
    thing = root / "thing"
    if thing.is_dir():
        shutil.rmtree(thing)
    thing.unlink(missing_ok=True)
    if isinstance(state, Path):
        thing.symlink_to(state)
    elif isinstance(state, dict):
        write(root, state)
    elif isinstance(state, list):
        write(root, {"thing": state[0]})
        thing.chmod(0o755)
    elif state is not None:
        write(root, {"thing": state})


def commit_all(project, cwd=None):
    project.git("add", "-A", cwd=cwd)
    project.git("commit", "-q", "--allow-empty", "-m", "Edit", cwd=cwd)


def diverge(project, base, ours, theirs, attributes=""):
    write(project.root, {".gitattributes": attributes})
    put(project.root, base)
    commit_all(project)
    sandbox = project.note()
    put(sandbox, ours)
    commit_all(project, sandbox)
    put(project.root, theirs)
    commit_all(project)
    return sandbox


def things(project, commit):
    return [row for row in project.git("ls-tree", "-r", commit).split("\n") if "\tthing" in row]


UNMARKED = {
    "binary": (b"\0base", b"\0ours", b"\0theirs"),
    "modify/delete": ("base\n", "ours\n", None),
    "delete/modify": ("base\n", None, "theirs\n"),
    "link": (Path("a"), Path("b"), Path("c")),
    "link/file": (None, Path("b"), "theirs\n"),
    "mode": (None, ["same\n"], "same\n"),
    "file/folder": (None, "ours\n", FOLDER),
    "folder/edited file": ("base\n", FOLDER, "theirs\n"),
    "-merge": ("base\n", "ours\n", "theirs\n", "thing -merge\n"),
}


@pytest.mark.parametrize("side", ["--ours", "--theirs"])
@pytest.mark.parametrize("kind", UNMARKED)
def test_a_conflict_without_markers_needs_a_choice(quick, kind, side):
    sandbox = diverge(quick, *UNMARKED[kind])
    wanted = things(quick, {"--ours": "change/note", "--theirs": "main"}[side])
    for _ in range(2):
        assert f"cl change sync note {side} thing" in quick.cl("change", "sync", "note", expect=1)["error"]["fix"]
    quick.cl("change", "sync", "note", side, "thing")
    assert (things(quick, "change/note"), quick.git("status", "--porcelain", cwd=sandbox)) == (wanted, "")


def test_an_edit_is_a_choice_and_a_wrong_path_is_not(quick):
    sandbox = diverge(quick, *UNMARKED["binary"])
    quick.cl("change", "sync", "note", expect=1)
    assert "`thing`" in quick.cl("change", "sync", "note", "--ours", "thng", expect=2)["error"]["fix"]
    write(sandbox, {"thing": b"\0both"})
    quick.cl("change", "sync", "note")
    quick.land("note")
    assert quick.read("thing") == "\0both"


def test_a_file_that_setup_rewrites_is_no_choice(empty):
    setup = {"run": "echo again >> thing", "inputs": ["docs/news.md"]}
    project = empty.start({"docs": empty.docs_check}, setup=setup)
    diverge(project, *UNMARKED["-merge"])
    project.commit({"docs/news.md": "News.\n"})
    for _ in range(2):
        assert "--theirs thing" in project.cl("change", "sync", "note", expect=1)["error"]["fix"]


def test_a_choice_that_was_killed_is_finished(quick):
    sandbox = diverge(quick, *UNMARKED["binary"])
    quick.cl("change", "sync", "note", expect=1)
    killed(quick, "before", "checkout-index", "change", "sync", "note", "--theirs", "thing")
    quick.cl("change", "sync", "note")
    assert (sandbox / "thing").read_bytes() == b"\0theirs"


def test_a_renamed_file_that_the_target_deleted_needs_a_choice(quick):
    sandbox = quick.note(files={"docs/guide.md": None, "docs/manual.md": "A guide.\n"})
    quick.commit({"docs/guide.md": None})
    for _ in range(2):
        quick.cl("change", "sync", "note", expect=1)
    quick.cl("change", "sync", "note", "--resolved", "docs/manual.md")
    assert (sandbox / "docs/manual.md").exists()


def test_a_submodule_conflict_needs_a_choice(quick):
    library = Project(quick.base, "library").start()
    pointers = []
    for name in ("ours", "theirs"):
        library.git("switch", "-qc", name, "main")
        library.commit({name: ""})
        pointers.append(library.git("rev-parse", "HEAD"))
    library.git("switch", "-q", "main")
    quick.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "lib")
    commit_all(quick)
    for root, pointer in zip((quick.note(), quick.root), pointers, strict=True):
        quick.git("checkout", "-q", pointer, cwd=root / "lib")
        commit_all(quick, root)
    for _ in range(2):
        quick.cl("change", "sync", "note", expect=1)
    quick.cl("change", "sync", "note", "--theirs", "lib")
    assert quick.git("rev-parse", "change/note:lib") == pointers[1]


@pytest.mark.parametrize("size", [3, 32])
def test_markers_of_any_size_block_the_sync(quick, size):
    sandbox = diverge(quick, "base\n", "ours\n", "theirs\n", f"thing conflict-marker-size={size}\n")
    quick.cl("change", "sync", "note", expect=1)
    write(sandbox, {"thing": (sandbox / "thing").read_text() + "More.\n"})
    quick.cl("change", "sync", "note", expect=1)
    write(sandbox, {"thing": "<<<<<<< is only an example here\n"})
    quick.cl("change", "sync", "note")


@contextmanager
def a_git_holding(project, update):
    """It has taken its locks, and commits when the block ends."""
    pipe = subprocess.PIPE
    command = ["git", "update-ref", "--stdin"]
    with subprocess.Popen(command, cwd=project.root, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as git:
        git.stdin.write(f"start\n{update}\nprepare\n")
        git.stdin.flush()
        assert [git.stdout.readline(), git.stdout.readline()] == ["start: ok\n", "prepare: ok\n"]
        yield
        assert len(list(project.root.glob(".git/refs/heads/**/*.lock"))) == 1
        _, error = git.communicate("commit\n")
    assert git.returncode == 0, error


@pytest.mark.parametrize("was_killed", [False, True])
def test_sync_leaves_the_lock_of_a_running_git(quick, was_killed):
    quick.note()
    quick.commit({"docs/news.md": "News.\n"})
    if was_killed:
        killed(quick, "before", "update-ref refs/heads/change", "change", "sync", "note")
    with a_git_holding(quick, f"update refs/heads/change/note {quick.git('rev-parse', 'main')}"):
        quick.cl("change", "sync", "note", expect=1)
    quick.cl("change", "sync", "note")


def test_recovery_leaves_the_empty_lock_of_a_running_git(quick):
    quick.note()
    quick.accept("note")
    killed(quick, "before", "update-ref -m", "land", "note")
    with a_git_holding(quick, f"verify refs/heads/main {quick.git('rev-parse', 'main')}"):
        assert quick.cl("land", "--resume", expect=1).error == "target-busy"
    assert quick.cl("land", "--resume")["state"] == "archived"


@pytest.mark.parametrize("command", ["sync", "abandon"])
def test_the_locks_of_our_own_killed_git_are_removed(quick, command):
    quick.note()
    quick.commit({"docs/news.md": "News.\n"})
    hook = quick.root / ".git/hooks/reference-transaction"
    write(hook.parent, {hook.name: '#!/bin/sh\ntest "$1" != prepared || ! grep -q heads/change/ || kill -9 0\n'})
    hook.chmod(0o755)
    assert quick.run("change", command, "note").code == -9
    assert list(quick.root.glob(".git/**/*.lock"))
    hook.unlink()
    quick.cl("change", command, "note")
    assert not list(quick.root.glob(".git/**/*.lock"))


NOTEBOOK = "code\n\n\n\nOUTPUT of a long run\n"


@pytest.fixture
def filtered(empty):
    attributes = "*.ipynb filter=strip\n*.rot filter=rot\n*.bat text eol=crlf\n"
    empty.start({"docs": empty.docs_check}, {".gitattributes": attributes, "old.ipynb": "code\n\n\n\n"})
    empty.git("config", "filter.strip.clean", "sed /^OUTPUT/d")
    for direction in ("clean", "smudge"):
        empty.git("config", f"filter.rot.{direction}", "tr a-z n-za-m")
    return empty


def test_what_a_clean_filter_strips_is_kept_and_restored(filtered):
    work = {"old.ipynb": NOTEBOOK, "new.ipynb": NOTEBOOK, "plain.ipynb": "code\n", "a.rot": "text\n", "a.bat": "run\n"}
    sandbox = filtered.note(files=work)
    filtered.cl("change", "abandon", "note")
    assert filtered.trash() == [NOTEBOOK.encode()] * 2
    filtered.cl("change", "restore", "note")
    assert {name: (sandbox / name).read_text() for name in work} == work


def test_sync_and_land_keep_what_a_clean_filter_strips(filtered):
    filtered.note(files={"old.ipynb": NOTEBOOK})
    filtered.commit({"old.ipynb": "newer code\n\n\n\n"})
    assert "trash" in filtered.cl("change", "sync", "note")["notes"][0]
    write(filtered.sandbox("note"), {"old.ipynb": "newest code\nOUTPUT in the sandbox\n"})
    write(filtered.root, {"old.ipynb": "newer code\n\n\n\nOUTPUT in the checkout\n"})
    filtered.land("note")
    assert sorted(kept.split()[-1] for kept in filtered.trash()) == [b"checkout", b"run", b"sandbox"]


def test_gc_spares_what_restore_promises(quick):
    sandbox = quick.note(files={"draft.local": "Mine.\n"})
    quick.cl("change", "abandon", "note")
    assert "cl change restore note" in quick.cl("receipts", "gc", "--max-age", "0", "--max-size", "0")["notes"][0]
    quick.cl("change", "restore", "note")
    assert (sandbox / "draft.local").read_text() == "Mine.\n"
    assert quick.cl("receipts", "gc", "--max-age", "0")["removed"]["trash"] == 1


def test_undo_says_when_the_ignored_files_are_gone(quick):
    quick.note(files={"docs/note.md": "Notes.\n", "draft.local": "Mine.\n"})
    quick.land("note")
    quick.cl("receipts", "gc", "--max-age", "0")
    assert any("cannot come back" in note for note in quick.cl("land", "--undo", "note")["notes"])


MOVES = {
    "both renamed": ("store", "store.sandboxes"),
    "the project renamed": ("store", "shop.sandboxes"),
    "the sandboxes renamed": ("shop", "elsewhere"),
    "both moved apart": ("work/store", "old/trees/boxes"),
}


@pytest.mark.parametrize("is_pruned", [False, True])
@pytest.mark.parametrize("move", MOVES)
def test_the_latest_work_survives_a_move(quick, move, is_pruned):
    sandbox = quick.note()
    quick.cl("prove", "note")
    write(sandbox, {"docs/late.md": "After the last proof.\n"})
    home, sandboxes = (quick.base / name for name in MOVES[move])
    for old, new in ((quick.root, home), (sandbox.parent, sandboxes)):
        os.renames(old, new)
    quick.root = home
    if is_pruned:
        quick.git("worktree", "prune")
    quick.cl("doctor", "--fix")
    assert quick.cl("status", "note")["sandbox"] == str(sandboxes / "note")
    assert "prunable" not in quick.git("worktree", "list")
    assert {finding["level"] for finding in quick.cl("doctor")["findings"]} == {"ok"}
    quick.land("note")
    assert quick.read("docs/late.md") == "After the last proof.\n"


def test_a_sandboxs_submodules_survive_a_move(quick):
    library = Project(quick.base, "library").start()
    quick.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "lib")
    commit_all(quick)
    quick.note().parent.rename(quick.base / "store.sandboxes")
    quick.root = quick.root.rename(quick.base / "store")
    quick.cl("doctor", "--fix")
    assert quick.git("status", "--porcelain", cwd=quick.sandbox("note") / "lib") == ""
    quick.land("note")


def test_another_projects_sandbox_is_not_taken_for_a_deleted_one(quick):
    other = Project(quick.base, "other").start()
    theirs = other.note(files={"docs/theirs.md": "Theirs.\n"})
    other.root.rename(quick.base / "moved")
    shutil.rmtree(quick.note())
    link = (theirs / ".git").read_text()
    assert quick.cl("change", "restore", "note")["sandbox"] == str(quick.sandbox("note"))
    assert (theirs / ".git").read_text() == link


def test_a_locked_sandbox_stays_until_it_is_unlocked(quick):
    sandbox = quick.note()
    quick.git("worktree", "lock", sandbox)
    quick.cl("change", "abandon", "note")
    quick.cl("change", "restore", "note")
    assert "is locked" in quick.land("note")["notes"][0]
    quick.cl("doctor", "--fix")
    assert quick.cl("land", "--undo", "note", expect=1).error == "sandbox-locked"
    assert ((sandbox / "docs/note.md").exists(), quick.state_of("note")) == (True, "archived")
    quick.git("worktree", "unlock", sandbox)
    quick.cl("doctor", "--fix")
    assert not sandbox.exists()


def test_a_locked_sandbox_that_is_out_of_reach_is_not_replaced(quick):
    sandbox = quick.note()
    quick.git("worktree", "lock", sandbox)
    shutil.rmtree(sandbox)
    quick.cl("doctor", "--fix", expect=1)
    assert "locked" in quick.git("worktree", "list")


def test_a_squash_credits_everyone_once_even_after_an_undo(quick):
    sandbox = quick.note()
    messages = {
        "Bo <bo@example.com>": "One\n\nCo-authored-by: Di <di@example.com>",
        "Cy\x1b[31m <cy@example.com>": "Two\n\nco-authored-by: Bo <BO@example.com>",
    }
    for author, message in messages.items():
        quick.git("commit", "-q", "--allow-empty", "--author", author, "-m", message, cwd=sandbox)
    for _ in range(2):
        quick.land("note")
        credits = quick.git("log", "-1", "--format=%an%n%(trailers:key=Co-authored-by,valueonly)")
        assert credits.split("\n") == ["Bo", "Cy <cy@example.com>", "Di <di@example.com>"]
        quick.cl("land", "--undo", "note")


def test_control_characters_stay_out_of_the_commit_message(quick):
    noisy = "Tidy\x1b[2J\x1b]0;title\x07 \x08\x7f\x9b\u202enotes"
    sandbox = Path(quick.cl("change", "new", "note", "--why", f"{noisy}\rwhy")["sandbox"])
    write(sandbox, {"docs/note.md": "Notes.\n"})
    quick.contract("note", [DOCS_CLAIM | {"says": noisy}])
    quick.land("note")
    message = quick.git("log", "-1", "--format=%B")
    assert ("Proven: Tidy notes" in message, message.replace("\n", "").isprintable()) == (True, True)


SETUP = "test -d node_modules || { mkdir -p node_modules/dep; echo made | tee node_modules/dep/a node_modules/db; }"


@pytest.fixture
def set_up(empty):
    setup = {"run": SETUP, "inputs": ["pytest.ini"]}
    return empty.start({"docs": empty.docs_check}, {".gitignore": "node_modules/\n"}, setup=setup)


def test_what_setup_made_stays_out_of_the_trash(set_up):
    write(set_up.note(), {"node_modules/dep/__pycache__/a.pyc": "cache"})
    assert (set_up.land("note")["notes"], set_up.trash()) == ([], [])


def test_work_among_what_setup_made_is_kept_and_restored(set_up):
    sandbox = set_up.note()
    work = {"node_modules/db": "full\n", "node_modules/dep/patch": "Mine.\n"}
    write(sandbox, work | {"pytest.ini": "[pytest]\n"})
    set_up.cl("prove", "note")  # runs the setup again
    for _ in range(2):
        set_up.cl("change", "abandon", "note")
        assert set(set_up.trash()) == {b"full\n", b"Mine.\n"}
        set_up.cl("change", "restore", "note")
        assert {name: (sandbox / name).read_text() for name in work} == work
        assert (sandbox / "node_modules/dep/a").read_text() == "made\n"


def test_without_a_record_of_setup_everything_is_kept(set_up):
    set_up.note()
    (set_up.state / "work/note/setup-products.json").unlink()
    set_up.land("note")
    assert set_up.trash() == [b"made\n"] * 2


@contextmanager
def broken(kind):
    if kind == "a full disk":
        if not os.path.exists("/dev/full"):
            pytest.skip("needs /dev/full")
        writing = os.open("/dev/full", os.O_WRONLY)
    else:
        reading, writing = os.pipe()
        os.close(reading)
    yield writing
    os.close(writing)


@pytest.mark.parametrize("kind", ["a full disk", "a closed pipe"])
@pytest.mark.parametrize("args", ["status", "status --json", "--help", "--version", "change list"])
def test_output_that_cannot_be_written_fails_without_a_traceback(quick, kind, args):
    with broken(kind) as stdout:
        done = subprocess.run([*CL, *args.split()], cwd=quick.root, stdout=stdout, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, int(kind == "a full disk"))


def test_a_proof_runs_to_its_end_though_nothing_can_be_written(quick):
    quick.note()
    with broken("a closed pipe") as sink:
        assert subprocess.run([*CL, "prove", "note"], cwd=quick.root, stdout=sink, stderr=sink).returncode == 1
    assert quick.state_of("note") == "proven"


def test_a_linked_repository_survives_a_move_and_a_binary_conflict(empty):
    api = Project(empty.base, "api").start(files={"logo": b"\0base"})
    shop = empty.start({"docs": empty.docs_check}, repositories={"api": {"path": "../api"}})
    shop.note(files={"repos/api/logo": b"\0ours"}).parent.rename(shop.base / "store.sandboxes")
    shop.root = shop.root.rename(shop.base / "store")
    shop.cl("doctor", "--fix")
    api.commit({"logo": b"\0theirs"})
    for _ in range(2):
        shop.cl("change", "sync", "note", expect=1)
    shop.cl("change", "sync", "note", "--theirs", "repos/api/logo")
    assert api.git("show", "change/note:logo") == "\0theirs"
