"""`cl init` keeps what exists."""

import subprocess

import yaml

from support import DELTA, SPEC, write

MAKE = {"Makefile": "test:\n\ttrue\n"}


def repository(empty, files):
    empty.git("init", "-q", "-b", "main")
    empty.commit(files)
    return empty


def test_it_commits_its_own_files_and_nothing_of_the_users(empty):
    project = repository(empty, MAKE | {".gitignore": b"*.o\r\n*.a"})
    write(project.root, {"staged.c": "int x;\n"})
    project.git("add", "staged.c")
    assert project.cl("init", "--commit")["ecosystems"] == ["make"]
    assert project.git("status", "--porcelain") == "A  staged.c"
    ignore = (project.root / ".gitignore").read_bytes()
    assert ignore.startswith(b"*.o\r\n*.a\r\n")
    assert ignore.endswith(b"/receipts/\r\n")
    assert project.cl("init", "--commit")["committed"] == []
    project.change("words", {"README.md": "Hello.\n"}, [])
    project.land("words")


def test_a_receipts_folder_of_the_users_is_left_alone(empty):
    project = repository(empty, MAKE | {"receipts/2024.csv": "tea,3\n", "openspec/project.md": "Ours.\n"})
    assert project.cl("init")["written"] == ["changeloop.yaml", ".gitignore"]
    assert yaml.safe_load(project.read("changeloop.yaml"))["receipts"] == ".receipts"


def test_receipts_are_never_written_into_a_folder_of_the_users(empty):
    project = empty.start({"docs": empty.docs_check}, {"receipts/2024.csv": "tea,3\n"})
    project.note()
    assert project.cl("prove", "note", expect=2).error == "receipts-taken"


def test_it_says_what_it_could_not_work_out(empty):
    assert "No test command" in repository(empty, {"README": "Hello.\n"}).run("init").out


def test_a_commit_that_fails_leaves_nothing_behind(empty):
    project = repository(empty, MAKE)
    project.git("config", "commit.gpgsign", "true")
    project.git("config", "gpg.program", "false")
    project.cl("init", "--commit", expect=1)
    assert project.git("status", "--porcelain", "--ignored") == ""
    assert not (project.root / "openspec").exists()


def test_the_users_own_edits_to_the_ignore_file_are_not_committed(empty):
    project = repository(empty, MAKE | {".gitignore": "*.o\n"})
    write(project.root, {".gitignore": "*.o\nplans/\n"})
    assert ".gitignore" not in project.cl("init", "--commit")["committed"]


def test_the_specs_of_several_subfolders_are_linked_under_their_names(empty):
    folders = ("apps/shop", "till", "tests/sample")
    project = repository(empty, MAKE | {f"{folder}/openspec/specs/prices/spec.md": SPEC for folder in folders})
    project.cl("init", cwd=project.root / "till")
    project.cl("init", "--commit")
    assert {row["capability"] for row in project.cl("spec", "trace")["scenarios"]} == {
        "apps-shop/prices",
        "till/prices",
    }


def test_beside_an_openspec_of_the_root_it_says_how_to_link_another(empty):
    project = repository(empty, MAKE | {f"{folder}openspec/specs/prices/spec.md": SPEC for folder in ("", "till/")})
    [note] = project.cl("init")["notes"]
    subprocess.run(note.split("`")[1], shell=True, cwd=project.root, check=True)
    assert project.read("openspec/specs/till/prices/spec.md") == SPEC


def test_a_change_that_was_begun_in_the_subfolder_is_adopted(empty):
    begun = "till/openspec/changes/round/specs/prices/spec.md"
    project = repository(empty, MAKE | {"till/openspec/specs/prices/spec.md": SPEC, begun: DELTA})
    project.cl("init", "--commit")
    project.cl("change", "new", "round", "--why", "Digits")
    project.contract("round", [{"id": "rounds", "scenario": "Tenths add up", "check": "unit", "kind": "kept"}])
    project.land("round")
    assert ("Rounding" in project.read("till/openspec/specs/prices/spec.md"), (project.root / begun).exists()) == (
        True,
        False,
    )


def test_ignored_env_files_reach_the_checks(empty):
    files = {
        "Makefile": "test:\n\ttest -f .env -a -f 'a [b]/.env.test' -a ! -e .env.production\n",
        ".gitignore": ".env*\n",
    }
    project = repository(empty, files | {"a [b]/main.c": ""})
    write(project.root, dict.fromkeys((".env", "a [b]/.env.test", ".env.production", "tools/.env/pyvenv.cfg"), "A=1\n"))
    answer = project.cl("init", "--commit", "--baseline")
    assert answer["copied"] == [".env", "a [b]/.env.test"]
    assert answer["baseline"]["checks"][0]["status"] == "pass"


def test_the_baseline_lists_the_red_tests_and_serves_the_first_proof(empty):
    red = "import pytest\n\n\n@pytest.mark.parametrize('case', ['a: #b'])\ndef test_red(case):\n    assert False\n"
    project = empty.start({"unit": empty.unit_check}, {"tests/test_old.py": red})
    said = project.run("init", "--baseline").out
    pasted = said.partition("`checks.unit`:\n")[2].partition("next (")[0]
    project.commit({"changeloop.yaml": project.read("changeloop.yaml").replace("  unit:\n", f"  unit:\n{pasted}")})
    assert "on the base" not in said
    assert project.cl("init", "--baseline")["next"]["command"].startswith("cl change new")
    project.change()
    assert "unit on the base:" not in project.cl("prove", "round").err


def test_a_baseline_is_offered_at_a_terminal_and_otherwise_named(empty):
    project = repository(empty, MAKE)
    assert project.cl("init", "--baseline", expect=1).error == "not-committed"
    assert project.cl("init", "--commit")["next"]["command"] == "cl init --baseline"
    project.git("reset", "-q", "HEAD^")
    terminal = project.at_terminal("init", "--commit")
    terminal.expect_exact("[y/N]")
    terminal.sendline("y")
    terminal.expect_exact("pass")
    terminal.expect_exact("cl change new")
