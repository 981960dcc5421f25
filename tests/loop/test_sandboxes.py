"""Sandboxes that work at once and lose nothing, in repositories as they really are."""

import os
import shutil

import pytest

from support import TOOLS, Project, write


def test_setup_and_copies_reach_the_sandbox_and_the_scratch(empty):
    write(empty.root, {"keys.local": "one", "conf/deep.local": "two", "other.local": "", "loose.txt": ""})
    setup = {
        "run": f"cp keys.local built.local; echo setup >> {empty.tally}",
        "copy": ["keys.local", "loose.txt"],
        "inputs": ["pytest.ini"],
    }
    check = {"run": "test -e built.local -a -e conf/deep.local -a ! -e other.local -a ! -e loose.txt"}
    project = empty.start({"docs": check}, {".worktreeinclude": b"\xef\xbb\xbfconf/*.local\r\n"}, setup=setup)
    sandbox = project.note()
    assert sorted(path.name for path in sandbox.rglob("*.local")) == ["built.local", "deep.local", "keys.local"]
    project.cl("prove", "note")
    write(sandbox, {"docs/note.md": "More.\n"})
    project.cl("prove", "note")
    assert project.runs("setup") == 2
    write(sandbox, {"pytest.ini": "[pytest]\n"})
    project.cl("prove", "note")
    assert project.runs("setup") == 4


def test_a_failed_setup_keeps_the_sandbox_and_says_how_to_go_on(empty):
    project = empty.start({"docs": empty.docs_check}, setup={"run": f"cat {empty.base}/licence"})
    refusal = project.cl("change", "new", "note", expect=1)
    assert (refusal.error, os.path.isdir(refusal["sandbox"])) == ("setup-failed", True)
    project.contract("note", [])
    write(project.sandbox("note"), {"docs/note.md": "Notes.\n"})
    assert project.cl("prove", "note", expect=1).check("docs")["status"] == "error"
    write(empty.base, {"licence": ""})
    project.cl("prove", "note")


def test_ignored_files_go_to_the_trash_and_links_are_not_followed(quick):
    sandbox = quick.note()
    write(sandbox, {"draft.local": "Mine.\n", "src/__pycache__/x.pyc": "cache"})
    (sandbox / "home.local").symlink_to(quick.root / "src")
    quick.git("config", "status.showUntrackedFiles", "no")
    quick.land("note")
    assert (quick.trash(), (quick.root / "src/prices.py").exists()) == ([b"Mine.\n"], True)


def test_a_sandbox_that_someone_stands_in_is_kept_until_they_leave(quick):
    sandbox = quick.note()
    quick.accept("note")
    landed = quick.cl("land", cwd=sandbox)
    assert (landed["state"], sandbox.exists()) == ("archived", True)
    assert "stands in it" in landed["notes"][0]
    quick.cl("doctor", "--fix")
    assert not sandbox.exists()


def test_a_sandbox_that_is_edited_during_land_is_kept(empty):
    late = {"run": f"echo late > {empty.sandbox('note')}/late.txt", "when": "land"}
    project = empty.start({"docs": empty.docs_check, "late": late})
    sandbox = project.note()
    project.land("note")
    project.cl("doctor", "--fix")
    assert ((sandbox / "late.txt").exists(), (project.root / "late.txt").exists()) == (True, False)


def test_a_deleted_sandbox_comes_back_from_its_last_snapshot(quick):
    sandbox = quick.note()
    quick.cl("prove", "note")
    shutil.rmtree(sandbox)
    quick.git("gc", "-q", "--prune=now")
    assert quick.cl("status", "note")["next"]["command"] == "cl change restore note"
    assert quick.cl("change", "restore", "note")["state"] == "proven"


@pytest.mark.parametrize("pruned", [False, True])
def test_a_sandbox_that_lost_its_link_is_refused_and_then_repaired(empty, pruned):
    project = empty.start({"docs": empty.docs_check}, sandboxes="inside")
    project.sandbox = lambda name: project.root / "inside" / name
    (project.note() / ".git").unlink()
    if pruned:
        project.git("worktree", "prune")
    assert project.cl("prove", "note", expect=1).error == "sandbox-unlinked"
    assert {"sandbox-unlinked", "sandboxes-inside"} <= project.cl("doctor", expect=1).codes
    project.cl("doctor", "--fix")
    project.land("note")
    assert project.git("status", "--porcelain") == ""


def test_a_sandbox_on_another_branch_is_refused(quick):
    quick.git("switch", "-qc", "mine", cwd=quick.note())
    assert "switch change/note" in quick.cl("prove", "note", expect=1)["error"]["fix"]


def test_an_abandoned_change_keeps_its_commits(quick):
    sandbox = quick.note()
    quick.commit({"docs/first.md": "First.\n"}, cwd=sandbox)
    head = quick.git("rev-parse", "change/note")
    assert quick.cl("change", "abandon", "note")["state"] == "abandoned"
    quick.git("gc", "-q", "--prune=now")
    assert quick.cl("prove", "note", expect=1).error == "change-closed"
    quick.cl("change", "restore", "note")
    assert (quick.git("rev-parse", "change/note"), (sandbox / "docs/note.md").exists()) == (head, True)


def test_a_nested_repository_is_work_that_would_not_land(quick):
    quick.git("init", "-q", quick.note() / "vendor")
    assert quick.cl("prove", "note", expect=1).blockers == {"would-not-land"}
    quick.cl("change", "abandon", "note")
    assert (quick.sandbox("note") / "vendor/.git").exists()


def test_submodules_are_there_and_only_published_work_in_them_lands(empty):
    library = Project(empty.base, "library").start()
    project = empty.start({"docs": {"run": "test -e lib/pytest.ini"}})
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "lib")
    project.git("commit", "-qm", "Add the library")
    inner = project.note() / "lib"
    project.cl("prove", "note")
    write(inner, {"docs/guide.md": "Edited.\n"})
    assert project.cl("status", "note").blockers == {"would-not-land"}
    project.git("commit", "-qam", "Edit", cwd=inner)
    assert project.cl("status", "note").blockers == {"would-not-land"}
    project.git("push", "-q", "origin", "HEAD:refs/heads/edit", cwd=inner)
    assert project.cl("prove", "note").codes == {"submodule-moved"}
    moved = project.git("rev-parse", "HEAD", cwd=inner)
    assert any("submodule update" in note for note in project.land("note")["notes"])
    assert (project.git("rev-parse", "main:lib"), (project.root / "lib/pytest.ini").exists()) == (moved, True)


def test_git_lfs_files_are_whole_wherever_they_are_checked_out(empty, monkeypatch):
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{TOOLS}/env/bin")
    if not shutil.which("git-lfs"):
        pytest.skip("git-lfs is not installed")
    empty.git("lfs", "install", "--skip-repo")
    attributes = {".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n", "old.bin": "old"}
    project = empty.start({"docs": {"run": "grep -qx old old.bin && grep -qx new new.bin"}}, attributes)
    project.note(files={"new.bin": "new"})
    project.land("note")
    assert (project.read("new.bin"), project.git("show", "main:new.bin")[:12]) == ("new", "version http")


@pytest.mark.parametrize("with_sandboxes", [False, True])
def test_a_moved_repository_finds_its_sandboxes(quick, with_sandboxes):
    quick.note()
    quick.accept("note")
    (quick.base / "new").mkdir()
    for name in ["shop", *["shop.sandboxes"] * with_sandboxes]:
        (quick.base / name).rename(quick.base / "new" / name)
    quick.root = quick.base / "new/shop"
    assert quick.cl("prove", "note", "--rerun")["state"] == "accepted"
    assert quick.cl("land", "note")["sandbox"] is None


def test_gc_bounds_what_is_kept_but_spares_what_open_changes_need(quick):
    write(quick.note("old"), {"draft.local": "Mine.\n"})
    quick.land("old")
    quick.note("open")
    quick.cl("prove", "open")
    assert not any(quick.cl("receipts", "gc")["removed"].values())
    assert quick.cl("receipts", "gc", "--max-size", "0", "--dry-run")["freed"]
    assert quick.trash()
    removed = quick.cl("receipts", "gc", "--max-age", "0")["removed"]
    assert (removed["receipts"], removed["scratch"], removed["trash"]) == (1, 1, 1)
    assert quick.state_of("open") == "proven"
    quick.cl("prove", "open", "--rerun")


def test_a_healthy_repository_passes_the_doctor(project):
    project.change()
    assert {finding["level"] for finding in project.cl("doctor")["findings"]} == {"ok"}


def test_a_repository_that_was_added_as_a_link_is_never_deleted(quick):
    sandbox = quick.note()
    quick.git("clone", "-q", quick.root, sandbox / "vendor")
    quick.git("add", "-A", cwd=sandbox)
    assert quick.cl("prove", "note", expect=1).blockers == {"would-not-land"}
    write(sandbox, {"vendor/mine.txt": "Mine.\n"})
    quick.cl("change", "abandon", "note")
    assert b"Mine.\n" in quick.trash()


@pytest.mark.parametrize("how", ["sync", "abandon"])
def test_a_version_that_is_only_staged_goes_to_the_trash(quick, how):
    sandbox = quick.note(files={"docs/note.md": "Staged.\n"})
    quick.git("add", "-A", cwd=sandbox)
    write(sandbox, {"docs/note.md": "An experiment.\n"})
    quick.commit({"docs/news.md": "News.\n"})
    quick.cl("change", how, "note")
    assert quick.trash() == [b"Staged.\n"]


def test_restoring_undoes_no_commit_that_came_after_the_last_snapshot(quick):
    sandbox = quick.note()
    quick.cl("prove", "note")
    quick.commit({"docs/later.md": "Later.\n"}, cwd=sandbox)
    shutil.rmtree(sandbox)
    quick.cl("change", "restore", "note")
    quick.git("worktree", "remove", "--force", sandbox)
    quick.git("branch", "-D", "change/note")
    quick.commit({"docs/news.md": "News.\n"})
    quick.cl("doctor", "--fix")
    quick.land("note")
    assert quick.git("ls-files", "docs").split() == [f"docs/{name}.md" for name in ("guide", "later", "news", "note")]


def test_relinking_a_nearly_empty_sandbox_keeps_its_last_snapshot(quick):
    sandbox = quick.note()
    quick.cl("status", "note")
    shutil.rmtree(sandbox)
    write(sandbox, {"saved.md": "An editor saves a file.\n"})
    quick.cl("doctor", "--fix")
    assert quick.git("show", "refs/changeloop/kept/note:docs/note.md") == "Notes."


@pytest.mark.parametrize("damage", ["{", '{"version": 1, "id": null}'])
def test_a_damaged_record_hides_no_other_and_is_made_anew(quick, damage):
    quick.note("one"), quick.note("two")
    (quick.state / "changes/one.json").write_text(damage)
    assert [change["change"] for change in quick.cl("status")["changes"]] == ["two"]
    quick.cl("doctor", "--fix")
    quick.land("one")
