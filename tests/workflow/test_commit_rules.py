"""The project's commit hooks, its upstream, and the claim and the question that cl spares a person."""

import os
import sys
from pathlib import Path

import pexpect
import pytest

from support import FIX, OLD_TESTS, PRICES, write

CONVENTIONAL = (
    'head -1 "$1" | grep -Eq "^[a-z]+: [a-z]" || { echo "Not conventional"; exit 1; }; ! grep -q ".\\{101\\}" "$1"'
)


def hook(project, path, body):
    write(project.root, {path: f"#!/bin/sh\n{body}\n"})
    (project.root / path).chmod(0o755)


def test_the_commit_msg_hook_is_obeyed_before_anything_moves(quick):
    hook(quick, ".git/hooks/commit-msg", f'{CONVENTIONAL} && echo "Change-Id: I1" >> "$1"')
    quick.note()
    quick.accept("note")
    before = quick.everything()
    error = quick.cl("land", "note", expect=1)["error"]
    assert ("Not conventional" in error["message"], "{type}" in error["fix"], quick.everything()) == (
        True,
        True,
        before,
    )
    quick.cl("land", "note", "-m", "docs: add a note")
    assert quick.git("log", "-1", "--format=%(trailers:keyonly)").split()[::2] == ["Changeloop-Change", "Change-Id"]
    assert quick.cl("land", "--undo", "note", expect=1).error == "commit-msg"


def test_a_change_cannot_switch_the_hook_off(quick):
    hook(quick, "hooks/commit-msg", "exit 1")
    quick.commit({"hooks/commit-msg": quick.read("hooks/commit-msg")})
    quick.git("config", "core.hooksPath", "hooks")
    quick.note(files={"hooks/commit-msg": None})
    quick.accept("note")
    assert quick.cl("land", "note", expect=1).error == "commit-msg"


def test_conventional_subjects_need_no_typing(empty):
    project = empty.start({"docs": empty.docs_check}, land={"subject": "{type}: {title}"})
    hook(project, ".git/hooks/commit-msg", CONVENTIONAL)
    project.change("long-note", {"docs/a.md": "A.\n"}, [{"id": "a", "says": "word " * 40, "check": "docs"}])
    project.change("perf-less-text", {"docs/b.md": "B.\n"}, [])
    project.change("more-text", {"docs/c.md": "C.\n"}, [])
    for name in ("long-note", "perf-less-text", "more-text"):
        project.land(name)
    project.cl("land", "--undo", "perf-less-text")
    subjects = project.git("log", "-4", "--reverse", "--format=%s").splitlines()
    assert subjects == ["fix: long note", "perf: less text", "docs: more text", "revert: less text"]


def test_hooks_that_do_not_run_are_told(empty):
    project = empty.start({"docs": empty.docs_check}, {".gitignore": ".husky/_/\n"})
    project.git("config", "core.hooksPath", ".husky/_")
    hook(project, ".husky/_/pre-commit", "exit 1")
    assert "will not run your git hooks (pre-commit)" in project.cl("change", "new", "other")["notes"][0]
    assert "hook-not-run" in project.cl("doctor").codes
    project.note()
    assert "does not run your pre-commit hook" in project.land("note")["notes"][0]


def test_a_check_on_the_changed_files_is_keyed_on_which_they_are(empty):
    project = empty.start({"docs": {"run": "! grep TODO {changed}"}}, {"docs/old.md": "TODO\n"})
    sandbox = project.note(files={"docs/it's new.md": "New.\n", "docs/guide.md": None})
    project.cl("prove", "note")
    write(sandbox, {"docs/old.md": "TODO more\n"})
    assert "TODO more" in project.cl("prove", "note", expect=1).check("docs")["log_tail"]
    project.commit({"docs/old.md": "TODO more\n"})
    project.cl("change", "sync", "note")
    project.land("note")


@pytest.mark.parametrize("run", ['grep TODO "{changed}"', "grep TODO ./{changed}", ["sh", "-c", "grep TODO {changed}"]])
def test_the_changed_files_cannot_be_made_one_word(empty, run):
    assert (
        "word of its own" in empty.start({"docs": {"run": run}}).cl("change", "new", "note", expect=2)["error"]["fix"]
    )


def test_a_target_behind_its_upstream_is_told(quick):
    quick.git("branch", "theirs")
    quick.git("branch", "-u", "theirs")
    quick.git("update-ref", "refs/heads/theirs", quick.git("commit-tree", "-p", "main", "-m", "News", "main^{tree}"))
    assert "1 commit behind theirs" in quick.cl("change", "new", "other")["notes"][0]
    quick.note()
    assert "1 commit behind theirs" in quick.land("note")["notes"][0]


def test_a_refactor_needs_no_claim_of_its_own(project):
    project.cl("change", "new", "tidy", "--why", "It is untidy", "--kept")
    write(project.sandbox("tidy"), {"src/prices.py": f"# Prices.\n{PRICES}"})
    claim = project.cl("prove", "tidy").claim("same-unit")
    assert (claim["says"], claim["weaker"]) == ("Every test that passed still passes", None)
    write(project.sandbox("tidy"), {"tests/test_prices.py": OLD_TESTS.partition("\n\ndef test_labels")[0]})
    assert project.cl("prove", "tidy", expect=1).blockers == {"test-removed"}
    project.contract(
        "tidy", [{"id": "a", "check": "unit", "kind": "kept"}], retires=[{"test": "test_labels", "why": "No"}]
    )
    assert project.cl("prove", "tidy", expect=2)["state"] == "draft"


@pytest.mark.parametrize("command", ["accept", "land"])
def test_approval_and_acceptance_are_one_question(project, command):
    project.change(files=FIX, claims=[{"id": "a", "check": "unit", "kind": "kept"}], risk="high")
    assert project.cl("prove", "round", expect=1).blockers == {"approval-needed"}
    project.cl("accept", "round", "--yes", expect=1)
    terminal = project.at_terminal(command, "round")
    terminal.expect_exact("Approve and accept round?")
    assert "proposal.md" in terminal.before
    terminal.sendline("y")
    terminal.expect(pexpect.EOF)
    status = project.cl("status", "round")
    assert (status["approval"]["level"], status["acceptance"]["level"]) == ("terminal", "terminal")


PRE_COMMIT = """\
repos:
  - repo: local
    hooks:
      - {id: no-todo, name: No open notes, language: pygrep, entry: TODO, types: [markdown]}
"""


def test_init_makes_a_check_of_pre_commit_on_the_changed_files(empty, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    empty.git("init", "-q", "-b", "main")
    files = {".pre-commit-config.yaml": PRE_COMMIT, "old.md": "TODO\n", ".commitlintrc.json": "{}"}
    empty.commit(files | {"Makefile": "test:\n\ttrue\n"})
    empty.cl("init", "--commit")
    sandbox = empty.change("note", {"new.md": "TODO\n"}, [])
    assert "new.md:1:TODO" in empty.cl("prove", "note", expect=1).check("pre-commit")["log_tail"]
    write(sandbox, {"new.md": "Done.\n"})
    hook(empty, ".git/hooks/pre-commit", "exit 1")
    assert (empty.land("note")["notes"], empty.git("log", "-1", "--format=%s")) == ([], "docs: note")
