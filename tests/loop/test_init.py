"""`cl init` keeps what exists."""

import yaml

from support import write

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
