"""Help and usage errors. Each runs in a new process, where no command's module is loaded yet."""

import re

import pytest

from changeloop.cli import app
from changeloop.cli.invocation import Invocation


def paths_of(command, path=()):
    yield path
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from paths_of(subcommand, (*path, name))


def test_no_help_shows_a_value_for_a_flag(tmp_path, capsys):
    paths = list(paths_of(app.load()))
    assert ("receipts", "gc") in paths
    for path in paths:
        assert app.main(Invocation(tmp_path, as_json=False), [*path, "--help"]) == 0
        shown = capsys.readouterr().out
        assert "--help" in shown
        assert not re.search(r"<(bool|str|int|list)", shown), path
        assert "[[" not in shown, path


@pytest.mark.parametrize(
    "usage",
    ["ask [OPTIONS] [ID] QUESTION", "answer [OPTIONS] [ID] [TEXT]", "land [OPTIONS] [ID]...", "verify [OPTIONS] RANGE"],
)
def test_the_usage_brackets_what_may_be_left_out(empty, usage):
    shown = empty.run(usage.split()[0], "--help", env={}).out
    assert f"Usage: cl {usage}" in map(str.strip, shown.splitlines())


def test_the_main_help_lists_every_command(empty):
    listed = re.findall(r"^\W (\w+)  ", empty.run("--help", env={}).out, re.MULTILINE)
    assert set(listed) == {name for name, command in app.load().commands.items() if not command.hidden}


def test_a_command_shows_its_own_help(empty):
    assert "--max-size" in empty.run("receipts", "gc", "-h", env={}).out


@pytest.mark.parametrize(
    ("typed", "meant"), [("metrcs", "metrics"), ("spec trase", "trace"), ("log --verfy", "--verify")]
)
def test_a_typo_gets_a_suggestion(empty, typed, meant):
    error = empty.cl(*typed.split(), expect=2, env={})["error"]
    assert error["code"] == "usage"
    assert meant in error["message"]


def test_the_shell_completes_subcommands_and_options(empty):
    for words, completed in (("cl receipts g", "gc"), ("cl log --ver", "--verify")):
        env = {"_CL_COMPLETE": "complete_bash", "COMP_WORDS": words, "COMP_CWORD": "2"}
        assert empty.run(env=env).out.split() == [completed]
