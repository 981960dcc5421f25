"""A sandbox that may only have moved is never replaced by an older snapshot."""

import shutil
import subprocess

import pytest

from support import write


def renamed_by_git(project, sandbox):
    project.git("worktree", "move", sandbox, sandbox.with_name("other"))


def copied_with_the_project(project, sandbox):
    old = project.root
    project.root = project.base / "new/shop"
    shutil.copytree(old, project.root, symlinks=True, copy_function=shutil.copy)
    shutil.copytree(sandbox.parent, project.base / "new/boxes", copy_function=shutil.copy)
    shutil.rmtree(old)
    shutil.rmtree(sandbox.parent)


@pytest.mark.parametrize("move", [renamed_by_git, copied_with_the_project])
def test_the_latest_work_lands_after_a_move_that_cl_cannot_follow(quick, move):
    sandbox = quick.note()
    quick.cl("prove", "note")
    write(sandbox, {"docs/note.md": "The latest.\n"})
    move(quick, sandbox)
    quick.run("doctor", "--fix")
    restored = quick.cl("change", "restore", "note", expect=None)
    if restored.code:
        assert restored.error == "sandbox-astray"
        subprocess.run(restored["error"]["fix"].split("`")[1], shell=True, cwd=quick.root, check=True)
    quick.land("note")
    assert (quick.root / "docs/note.md").read_text() == "The latest.\n"
