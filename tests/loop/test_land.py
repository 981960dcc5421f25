"""Land leaves the user's own work alone."""

import subprocess

import pytest

from support import DELTA, DOCS_CLAIM, PRICES, ROUNDED, SCENARIO_CLAIM, write


def accepted(project, files=None):
    sandbox = project.note(files=files)
    project.accept("note")
    return sandbox


def shell(project, script):
    subprocess.run(script, shell=True, cwd=project.root, check=True, capture_output=True)


def test_unrelated_work_of_every_kind_survives(quick):
    accepted(quick, {"docs/guide.md": "Better.\n", "docs/deep/new.md": "New.\n"})
    shell(quick, "echo 1 >> pytest.ini; git stash; echo 2 >> src/prices.py; git add -u; echo 3 >> src/prices.py")
    shell(
        quick,
        "echo 4 > docs/mine.md; echo 5 > docs/a.local; echo 6 > later.txt; git add -N later.txt; touch docs/guide.md",
    )
    before = [
        quick.git(*words.split()) for words in ("status --porcelain --ignored", "diff", "diff --cached", "stash list")
    ]
    quick.cl("land", "note")
    assert [
        quick.git(*words.split()) for words in ("status --porcelain --ignored", "diff", "diff --cached", "stash list")
    ] == before
    assert quick.read("docs/guide.md") == "Better.\n"


@pytest.mark.parametrize(
    "mine",
    [
        "echo mine >> docs/guide.md",
        "echo mine >> docs/guide.md; git add -u; git show HEAD:docs/guide.md > docs/guide.md",
        "git update-index --assume-unchanged docs/guide.md; echo mine >> docs/guide.md",
        "rm docs/guide.md",
        "chmod +x docs/guide.md",
        "echo mine >> src/prices.py",
        "mkdir docs/deep; echo mine > docs/deep/new.md",
        "mkdir -p docs/deep/new.md; echo mine > docs/deep/new.md/a.local",
        "echo mine > docs/deep",
        "ln -s ../src docs/deep",
        "echo mine > docs/deep; git add docs/deep; rm docs/deep",
    ],
)
def test_overlap_is_refused_before_anything_moves(quick, mine):
    accepted(quick, {"docs/guide.md": "Better.\n", "docs/deep/new.md": "New.\n", "src/prices.py": None})
    shell(quick, mine)
    before = quick.everything()
    assert quick.cl("land", "note", expect=1).error == "overlap"
    assert (quick.everything(), quick.state_of("note")) == (before, "accepted")
    assert not (quick.root / ".git/index.lock").exists()


def test_files_and_folders_can_change_places(quick):
    sandbox = quick.note(files={"docs/guide.md": None, "docs/guide.md/one.md": "One.\n", "src/prices.py": None})
    (sandbox / "src").rmdir()
    (sandbox / "src").symlink_to("docs")
    quick.land("note")
    assert (quick.read("src/guide.md/one.md"), quick.git("status", "--porcelain")) == ("One.\n", "")


def test_the_target_moves_with_its_checkout_in_another_worktree(quick):
    accepted(quick)
    quick.git("switch", "-qc", "other")
    quick.git("worktree", "add", "-q", quick.base / "trunk", "main")
    quick.git("tag", "main", "other")
    quick.cl("land", "note")
    assert (quick.base / "trunk/docs/note.md").exists()
    assert (quick.git("status", "--porcelain", cwd=quick.base / "trunk"), quick.git("status", "--porcelain")) == (
        "",
        "",
    )


@pytest.mark.parametrize(
    "operation",
    [
        "GIT_SEQUENCE_EDITOR='sed -i.x s/^pick/edit/' git rebase -i HEAD~",
        "git bisect start HEAD HEAD~",
        "git switch -c side HEAD~; git commit --allow-empty -m Side; git switch main; git merge --no-commit side",
    ],
)
def test_the_users_own_operation_on_the_target_is_never_disturbed(quick, operation):
    quick.commit({"second.md": "Second.\n"})
    accepted(quick)
    shell(quick, operation)
    assert quick.cl("land", "note", expect=1).error == "target-busy"


def test_another_programs_index_lock_is_never_removed(quick):
    accepted(quick)
    write(quick.root, {".git/index.lock": "theirs"})
    assert quick.cl("land", "note", expect=1).error == "index-locked"
    quick.cl("land", "--abort")
    assert quick.read(".git/index.lock") == "theirs"


def test_a_ref_that_cannot_move_rolls_the_files_back(quick):
    accepted(quick, {"docs/guide.md": "Better.\n", "docs/deep/new.md": "New.\n"})
    write(quick.root, {".git/refs/heads/main.lock": "theirs"})
    before = quick.everything()
    assert quick.cl("land", "note", expect=1).error == "git"
    assert (quick.everything(), quick.state_of("note")) == (before, "accepted")
    assert not (quick.root / "docs/deep").exists()


def test_a_changes_own_attributes_cannot_hide_a_conflict(quick):
    accepted(quick, {"docs/guide.md": "Ours.\n", ".gitattributes": "*.md merge=union\n"})
    quick.commit({"docs/guide.md": "Theirs.\n"})
    assert quick.cl("land", "note", expect=1, cwd=quick.sandbox("note")).error == "conflict"


def test_commits_are_signed_if_git_says_so_and_a_failed_signature_moves_nothing(quick):
    accepted(quick)
    for name, value in (("commit.gpgsign", "true"), ("gpg.format", "ssh"), ("user.signingkey", quick.base / "key")):
        quick.git("config", name, value)
    before = quick.everything()
    quick.cl("land", "note", expect=1)
    assert quick.everything() == before
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", quick.base / "key"], check=True)
    quick.cl("land", "note")
    assert "BEGIN SSH SIGNATURE" in quick.git("cat-file", "commit", "main")


def test_a_landed_dependency_prints_the_setup_command(empty):
    project = empty.start(
        {"docs": empty.docs_check}, {"deps.list": "a\n"}, setup={"run": "cat deps.list", "inputs": ["deps.list"]}
    )
    project.note(files={"deps.list": "b\n"})
    assert any(note.endswith("run: cat deps.list") for note in project.land("note")["notes"])


@pytest.mark.parametrize("strategy", ["squash", "merge"])
def test_undo_takes_back_code_specs_and_archive_and_reopens_the_change(empty, strategy):
    project = empty.start(land={"strategy": strategy})
    project.change(claims=[SCENARIO_CLAIM], specs={"prices": DELTA})
    project.land("round")
    project.note()
    project.land("note")
    undone = project.cl("land", "--undo", "round")
    assert (undone["findings"], undone["acceptance"], project.read("src/prices.py")) == ([], None, PRICES)
    assert "round" not in project.git("ls-files")
    assert (project.root / "docs/note.md").exists()
    assert not (project.root / "openspec/specs/prices").exists()
    project.land("round")
    assert project.read("src/prices.py") == ROUNDED
    assert project.cl("log", "--verify")["verified"]


def test_an_undo_that_would_break_the_target_is_refused(empty):
    project = empty.start({"docs": {"run": "test ! -e docs/index.md || test -e docs/note.md"}})
    project.note()
    project.land("note")
    project.commit({"docs/index.md": "See the note.\n"})
    assert project.cl("land", "--undo", "note", expect=1).error == "candidate-fails"
    project.commit({"docs/note.md": "Rewritten.\n"})
    assert project.cl("land", "--undo", "note", expect=1).error == "conflict"


def test_an_undo_is_a_persons_and_runs_its_tiers_checks(empty):
    rare = {"run": "test ! -e docs/uses.md || test -e Dockerfile", "when": "named"}
    project = empty.start({"docs": empty.docs_check, "rare": rare}, risk={"medium": {"checks": ["rare"]}})
    project.change("image", {"Dockerfile": ""}, [DOCS_CLAIM | {"kind": "kept"}])
    project.land("image")
    assert project.cl("land", "--undo", "image", expect=1, env={"CURSOR_AGENT": "1"}).error == "needs-person"
    project.cl("land", "--undo", "", expect=2)
    project.commit({"docs/uses.md": "It uses the image.\n"})
    assert project.cl("land", "--undo", "image", expect=1).check("rare")["status"] == "fail"


def test_stacked_changes_keep_their_branch_and_bring_no_landed_contract_back(quick):
    sandbox = quick.note("first")
    quick.git("add", "-A", cwd=sandbox)
    quick.git("commit", "-qm", "First", cwd=sandbox)
    quick.git("symbolic-ref", "refs/heads/master", "refs/heads/main")
    quick.cl("change", "new", "second", "--from", "change/first", "--target", "master")
    quick.cl("change", "new", "third", "--target", "change/first")
    quick.contract("second", [])
    quick.land("first"), quick.land("second")
    assert (quick.git("ls-files", "openspec/changes/first"), quick.git("status", "--porcelain")) == ("", "")
    assert quick.state_of("third") == "draft"


def test_a_refusal_keeps_the_shape_of_the_answer(quick):
    accepted(quick)
    quick.git("bisect", "start")
    refusal = quick.cl("land", "note", expect=1)
    assert (refusal["state"], refusal.check("docs")["status"]) == ("accepted", "pass")
    quick.cl("change", "abandon", "note")
    assert quick.cl("prove", "note", expect=1)["next"]["command"] == "cl change restore note"
    assert quick.cl("accept", "nothing", expect=2)["state"] is None
