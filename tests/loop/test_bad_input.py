"""Bad input gets the place and the fix, and leaves nothing half made."""

import os

import pytest

from support import DOCS_CLAIM, write

CONFIG = "version: 1\nchecks:\n  docs:\n    run: 'true'\n"


@pytest.mark.parametrize(
    ("config", "line", "words"),
    [
        (CONFIG + "    imputs: [docs]\n", 5, "`inputs`"),
        (CONFIG + "setup:\n  coppy: [.env]\n", 6, "`copy`"),
        (CONFIG + "\ttimeout: 1\n", 5, "tabs"),
        (CONFIG + "    run: 'false'\n", 5, "twice"),
        (CONFIG + "    timeout: soon\n", 5, "number"),
        (CONFIG + "    needs: [doc]\n", 5, "`docs`"),
        (CONFIG + "    needs: [docs]\n", 5, "wait for each other"),
        (CONFIG + "    report: xunit\n", 5, "junit"),
        (CONFIG + "    inputs: [../up]\n", 5, "inside the repository"),
        (CONFIG + "    inputs: [*.md]\n", 5, "quote"),
        (CONFIG + "    inputs: [docs/[a].md]\n", 5, "quote each item"),
        (CONFIG.replace("version: ", "version:\u00a0"), 1, "no-break space"),
        (CONFIG.replace("'true'", "! grep -r TODO docs"), 4, "quotes"),
        (CONFIG.replace("'true'", "{a: b}"), 4, "command"),
        (CONFIG.replace("version: 1", "version: 2"), 1, "Upgrade"),
        (CONFIG.replace("version: 1\n", ""), 1, "version: 1"),
        (CONFIG.encode() + b"# caf\xe9\n", 5, "UTF-8"),
        ("", 1, "missing"),
        ("- a\n", 1, "shape"),
        (CONFIG + "a: &a [*a, *a]\n", None, "aliases"),
        (CONFIG + "#" * 300_000, None, "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 25 else "",
)
def test_a_broken_config_names_its_line_and_fix(empty, config, line, words):
    empty.start(files={"changeloop.yaml": config})
    [problem, *_] = empty.cl("change", "new", "note", expect=2)["error"]["problems"]
    assert (problem["file"], problem["line"]) == ("changeloop.yaml", line)
    assert words in problem["message"] + problem["fix"]
    assert not empty.sandbox("note").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_yaml_as_editors_save_it_just_works(empty, encoding):
    def saved(text):
        return text.replace("\n", "\r\n").encode(encoding)

    project = empty.start(files={"changeloop.yaml": saved("# ตรวจสอบ\n" + CONFIG.replace("'true'", "true"))})
    claims = "claims:\n  - id: no\n    says: 価格は丸められる\n    check: docs\n"
    write(project.note(), {"openspec/changes/note/claims.yaml": saved(claims)})
    assert project.cl("prove", "note").claim("no")["says"] == "価格は丸められる"


@pytest.mark.parametrize(
    ("claims", "words"),
    [
        ([DOCS_CLAIM | {"check": "doc"}], "Did you mean `docs`"),
        ([DOCS_CLAIM, DOCS_CLAIM], "Two claims"),
        ([DOCS_CLAIM | {"tests": ["test_x"]}], "reports none"),
        ([DOCS_CLAIM | {"scenario": "Nowhere"}], "no scenario"),
        ([DOCS_CLAIM | {"test": "test_x"}], "Did you mean `tests`"),
        ([{"id": "tidy", "check": "docs"}], "`scenario` or `says`"),
        ([DOCS_CLAIM, {"id": "tidy", "check": "docs"}], "Item 2 of `claims`"),
    ],
)
def test_a_broken_claim_keeps_the_change_a_draft(quick, claims, words):
    quick.change("note", {}, claims)
    refusal = quick.run("prove", "note")
    assert (refusal.code, quick.runs("docs")) == (2, 0)
    assert words in refusal.out
    assert "claims.yaml:" in refusal.out


@pytest.mark.parametrize("name", ["Big", "a b", "archive", "../up", "a" * 101, "ราคา", "", "note\n"])
def test_a_bad_id_is_refused(quick, name):
    assert quick.cl("change", "new", name, expect=2).error == "bad-id"


def test_an_id_is_never_reused_even_in_a_fresh_clone(quick):
    quick.note()
    assert quick.cl("change", "new", "note", expect=2).error == "id-taken"
    quick.land("note")
    quick.git("clone", "-q", quick.root, quick.base / "clone")
    assert quick.cl("change", "new", "note", expect=2, cwd=quick.base / "clone").error == "id-taken"
    quick.git("branch", "change/mine")
    assert quick.cl("change", "new", "mine", expect=2).error == "id-taken"


def test_a_repository_that_is_not_ready_says_what_it_lacks(empty, private_home):
    assert empty.cl("change", "new", "note", expect=1).error == "no-repository"
    empty.git("init", "-q", "-b", "main")
    assert empty.cl("change", "new", "note", expect=1).error == "no-commit"
    empty.commit({"README": "Hello.\n"})
    assert empty.cl("change", "new", "note", expect=2).error == "no-config"
    empty.cl("init")
    assert empty.cl("change", "new", "note", expect=2).error == "config-uncommitted"
    empty.cl("init", "--commit")
    empty.git("switch", "-q", "--detach")
    assert empty.cl("change", "new", "note", expect=1).error == "detached-head"
    (private_home / ".gitconfig").unlink()
    assert empty.cl("change", "new", "note", "--target", "main", expect=1).error == "no-identity"
    assert empty.cl("status")["changes"] == []


def test_a_failed_checkout_leaves_no_branch_and_no_folder(empty):
    project = empty.start(files={".gitattributes": "*.md filter=broken\n"})
    project.git("config", "filter.broken.smudge", "false")
    project.git("config", "filter.broken.required", "true")
    assert project.cl("change", "new", "note", expect=1).error == "git"
    assert (project.git("branch", "--list", "change/*"), project.sandbox("note").exists()) == ("", False)
    project.git("config", "--remove-section", "filter.broken")
    project.cl("change", "new", "note")


def test_an_old_git_is_refused(quick, tmp_path):
    write(tmp_path, {"bin/git": "#!/bin/sh\necho git version 2.34.1\n"})
    (tmp_path / "bin/git").chmod(0o755)
    env = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    assert quick.cl("status", expect=1, env=env, fresh=True).error == "git-too-old"


@pytest.mark.parametrize(
    "args", [["frobnicate"], ["prove", "--fast"], ["change"], ["land", "a", "--all"], ["-C", "nowhere", "status"], []]
)
def test_bad_usage_is_one_json_object(quick, args):
    assert quick.cl(*args, expect=2)["error"]["fix"]


def test_a_record_from_a_newer_cl_is_refused(quick):
    quick.note()
    record = quick.state / "changes/note.json"
    record.write_text(record.read_text().replace('"version": 1', '"version": 2', 1))
    assert quick.cl("status", "note", expect=1).error == "format-too-new"


def test_a_changes_words_cannot_drive_the_terminal(quick):
    quick.note(files={"docs/note.md": "TODO \x1b]0;owned\x07\x1b[2J\n"})
    out = quick.run("prove", "note").out
    assert "owned" in out
    assert not {"\x1b", "\x07"} & set(out)
