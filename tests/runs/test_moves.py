"""Worktrees that move, and what goes to the trash when a sandbox is removed."""

import shutil

import pytest

from support import Project, write


@pytest.fixture
def bare(empty):
    """A bare repository in top/.bare, with main in top/main."""
    project = empty.start({"docs": {"run": "true"}}, setup={"copy": ["keys.local"]})
    top = project.base / "top"
    project.git("clone", "-q", "--bare", ".", top / ".bare")
    project.git("worktree", "add", "-q", top / "main", "main", cwd=top / ".bare")
    project.root, project.sandbox = top / "main", lambda name: project.base / "top.sandboxes" / name
    return project


@pytest.fixture
def with_library(quick):
    library = Project(quick.base, "library").start()
    quick.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "library")
    quick.git("commit", "-qm", "Add the library")
    return quick


def test_the_users_worktree_follows_a_renamed_bare_repository(bare):
    bare.note()
    (bare.base / "top").rename(bare.base / "new")
    (bare.base / "top.sandboxes").rename(bare.base / "new.sandboxes")
    bare.cl("doctor", "--fix", cwd=bare.base / "new/.bare")
    bare.root = bare.base / "new/main"
    bare.land("note")
    assert (bare.read("docs/note.md"), bare.git("status", "--porcelain")) == ("Notes.\n", "")


def test_land_refuses_while_the_targets_worktree_is_out_of_reach(bare):
    bare.note()
    bare.accept("note")
    before = bare.git("rev-parse", "main")
    bare.root = bare.root.rename(bare.base / "elsewhere")
    assert bare.cl("land", "note", expect=1).error == "target-busy"
    assert bare.git("rev-parse", "main") == before
    bare.git("worktree", "repair")
    bare.cl("land", "note")
    assert bare.read("docs/note.md") == "Notes.\n"


def test_a_bare_repositorys_copies_come_from_the_targets_worktree(bare):
    bare.git("worktree", "add", "-q", "../next")
    write(bare.base / "top", {"main/keys.local": "of main", "next/keys.local": "of next"})
    bare.cl("change", "new", "note", "--why", "Notes are missing", "--target", "next")
    assert (bare.sandbox("note") / "keys.local").read_text() == "of next"


@pytest.mark.parametrize("has_own_commit", [False, True])
def test_a_submodules_store_goes_to_the_trash_only_with_work_in_it(with_library, has_own_commit):
    library = with_library.note() / "library"
    if has_own_commit:
        with_library.commit({"idea.txt": "An idea.\n"}, cwd=library)
        with_library.git("checkout", "-q", "HEAD^", cwd=library)
    with_library.land("note")
    assert any(with_library.state.glob("trash/*/.git-modules")) == has_own_commit


def test_a_deinitialised_submodule_needs_no_remote(with_library):
    with_library.git("submodule", "deinit", "-q", "library")
    shutil.rmtree(with_library.base / "library")
    assert (with_library.note() / "library/pytest.ini").is_file()


def test_a_dangling_copied_link_does_not_go_to_the_trash(empty, one_check):
    (empty.root / "link.local").symlink_to("nowhere")
    assert (one_check(setup={"copy": ["link.local"]}, run="true") / "link.local").is_symlink()
    empty.land("note")
    assert list(empty.state.glob("trash/*/*")) == []


def test_a_chmod_chooses_no_side_of_a_conflict(quick):
    quick.commit({"logo": b"\0base"})
    sandbox = quick.note(files={"logo": b"\0ours"})
    quick.commit({"logo": b"\0theirs"})
    conflict = quick.cl("change", "sync", "note", expect=1).error
    (sandbox / "logo").chmod(0o755)
    assert quick.cl("change", "sync", "note", expect=1).error == conflict
