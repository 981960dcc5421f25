"""Another tool's worktree as the sandbox."""

import json
import shutil
from pathlib import Path

import pytest

from killing import killed
from support import DOCS_CLAIM, write

HERE = ("change", "new", "note", "--why", "Notes", "--here")


def with_a_worktree(project):
    project.start({"docs": project.docs_check}, setup={"run": "touch made.local"})
    theirs = project.base / "trees/note"
    project.git("worktree", "add", "-qb", "feature/ü", theirs)
    project.commit({"docs/a.md": "Committed.\n"}, cwd=theirs)
    write(theirs, {"docs/b.md": "Not yet.\n", "mine.local": "Ignored.\n"})
    return project, theirs


def opened_there(project):
    project, theirs = with_a_worktree(project)
    project.cl(*HERE, cwd=theirs)
    write(theirs, {"openspec/changes/note/claims.yaml": json.dumps({"claims": [DOCS_CLAIM]})})
    project.accept("note")
    return project, theirs


def state(project, theirs):
    files = {path: path.read_bytes() for path in theirs.rglob("*") if path.is_file()}
    return files, project.git("status", "--porcelain", "--branch", cwd=theirs), project.git("rev-parse", "feature/ü")


@pytest.mark.parametrize(
    "commands",
    ["land note", "change abandon note; change restore note", "land note; land --undo note; change abandon note"],
)
def test_cl_leaves_the_worktree_and_its_branch_as_they_are(shared, commands):
    project, theirs = shared(opened_there)
    before = state(project, theirs)
    for command in (*commands.split("; "), "doctor --fix", "receipts gc"):
        project.cl(*command.split())
    assert (state(project, theirs), (theirs / "made.local").exists()) == (before, False)
    assert (project.root / "docs/b.md").exists() is (commands == "land note")
    if "restore" in commands:
        assert project.cl("status", cwd=theirs)["state"] == "accepted"


def test_commands_and_the_guard_know_it_for_the_sandbox(shared):
    project, theirs = shared(opened_there)
    project.git("worktree", "move", theirs, moved := project.base / "moved")
    assert project.cl("prove", cwd=moved / "docs")["sandbox"] == str(moved)

    def hook(path):
        event = {
            "hook_event_name": "PreToolUse",
            "cwd": str(moved),
            "tool_name": "Write",
            "tool_input": {"file_path": str(path)},
        }
        return project.run("hook", "claude", stdin=json.dumps(event)).out

    assert ("deny" in hook(moved / "docs/c.md"), "deny" in hook(project.root / "docs/c.md")) == (False, True)
    project.commit({"docs/news.md": "News.\n"})
    project.cl("change", "sync", cwd=moved)
    assert (moved / "docs/news.md").exists()


@pytest.mark.parametrize("abandons", [False, True])
def test_the_work_comes_back_after_its_worktree_has_gone(shared, abandons):
    project, theirs = shared(opened_there)
    if abandons:
        project.cl("change", "abandon", "note")
    shutil.rmtree(theirs)
    project.git("worktree", "prune")
    project.git("branch", "-D", "feature/ü")
    assert Path(project.cl("change", "restore", "note")["sandbox"]) == project.sandbox("note")
    project.land("note")
    assert (project.read("docs/a.md"), project.read("docs/b.md")) == ("Committed.\n", "Not yet.\n")


def test_it_is_refused_where_it_cannot_work(shared):
    project, theirs = shared(opened_there)
    other = ("change", "new", "other", "--here")
    assert project.cl(*other, expect=2).error == "not-a-worktree"
    assert project.cl(*other, cwd=theirs, expect=2).error == "worktree-taken"
    project.git("worktree", "add", "-q", "--detach", loose := project.base / "loose")
    assert project.cl(*other, cwd=loose, expect=1).error == "detached-head"
    assert project.cl("change", "new", "child", "--target", "feature/ü")["parent"] == "note"


@pytest.mark.parametrize("words", ["merge-base", "for-each-ref --format=%(upstream", "write-tree"])
def test_a_killed_opening_takes_nothing_away(shared, words):
    project, theirs = shared(with_a_worktree)
    killed(project, "after", words, "-C", theirs, *HERE)
    project.cl("doctor", "--fix", expect=None)
    project.cl(*HERE, cwd=theirs, expect=None)
    assert project.cl("change", "show", cwd=theirs)["files"] == ["docs/a.md", "docs/b.md"]
    assert (theirs / "mine.local").exists()


@pytest.mark.parametrize("words", ["checkout-index", "update-ref -m", "update-ref refs/changeloop/landed"])
def test_a_killed_landing_takes_nothing_away(shared, words):
    project, theirs = shared(opened_there)
    before = state(project, theirs)
    killed(project, "after", words, "land", "note")
    project.cl("land", "--resume")
    assert (project.state_of("note"), state(project, theirs)) == ("archived", before)


def opened_again(project, theirs, name, *options):
    project.cl("change", "new", name, "--why", "More", "--here", *options, cwd=theirs)
    write(theirs, {f"openspec/changes/{name}/claims.yaml": "claims: []\n"})


def test_a_second_change_on_the_branch_can_take_the_firsts_work_back(shared):
    project, theirs = shared(opened_there)
    start = project.git("rev-parse", "main")
    project.cl("land", "note")
    write(theirs, {"docs/a.md": None, "docs/b.md": "Edited again.\n"})
    opened_again(project, theirs, "more")
    project.land("more")
    assert ((project.root / "docs/a.md").exists(), project.read("docs/b.md")) == (False, "Edited again.\n")
    assert project.git("ls-files", "openspec/changes/note") == ""
    project.cl("verify", f"{start}..main")


def test_branches_that_git_has_stacked_land_in_order_and_only_their_owner_rewrites_them(shared):
    project, _ = shared(opened_there)
    project.git("worktree", "add", "-qb", "upper", upper := project.base / "upper", "feature/ü")
    project.commit({"docs/a.md": "Edited above.\n"}, cwd=upper)
    opened_again(project, upper, "more", "--target", "feature/ü")
    assert project.cl("change", "show", "more")["files"] == ["docs/a.md"]
    tip = project.git("rev-parse", "upper")
    assert "cl change sync more" in project.cl("change", "sync", "note")["notes"][-1]
    project.accept("more")
    project.cl("land", "--all")
    assert (project.read("docs/a.md"), project.git("rev-parse", "upper")) == ("Edited above.\n", tip)


def test_a_branch_that_a_change_lands_on_cannot_become_a_changes(shared):
    project, theirs = shared(with_a_worktree)
    project.cl("change", "new", "first", cwd=theirs)
    assert project.cl(*HERE, cwd=theirs, expect=1).error == "branch-in-use"
