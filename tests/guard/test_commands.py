"""The labelled commands, and the guard's answer to anything at all. Commands are text: none is ever run."""

import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from changeloop.guard import tidying
from changeloop.guard.policy import judge_command


def groups():
    for file in sorted(Path(__file__).parent.glob("*.txt")):
        for group in re.split(r"^== ", file.read_text(), flags=re.MULTILINE)[1:]:
            title, *commands = re.split(r"^\$ ", group, flags=re.MULTILINE)
            yield title.strip(), [command.rstrip("\n") for command in commands]


GROUPS = dict(groups())
COMMANDS = [command for commands in GROUPS.values() for command in commands]
WORDS = sorted({word for command in COMMANDS for word in command.split()})
SYNTAX = [*"'\"`$(){}[]<>|&;\\\n#~*=", "$(", "${", "<<E\n", "\nE\n", "\0", "\ud800", "\ufdd0", "\ufdd3", "\ufdd5", "é"]


@pytest.mark.parametrize("title", GROUPS)
def test_commands_get_their_verdict(situation, title):
    verdicts = {command: judge_command(command, situation) for command in GROUPS[title]}
    assert {command: got for command, got in verdicts.items() if got.verdict != title.split()[0]} == {}


@st.composite
def mangled(draw):
    command = draw(st.sampled_from(COMMANDS))
    start = draw(st.integers(0, len(command)))
    end = draw(st.integers(start, len(command)))
    return command[:start] + draw(st.sampled_from(["", *SYNTAX]) | st.sampled_from(WORDS)) + command[end:]


SCRIPTS = st.one_of(
    st.text(),
    mangled(),
    st.lists(st.sampled_from(WORDS), max_size=8).map(" ".join),
    st.lists(st.sampled_from([*SYNTAX, " ", "rm ", "x"]), max_size=30).map("".join),
)


@settings(
    max_examples=1000,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
@given(SCRIPTS)
def test_the_guard_always_answers(situation, script):
    verdict = judge_command(script, situation)
    assert verdict.verdict in ("allow", "ask", "deny")
    assert verdict.verdict != "deny" or (verdict.reason and verdict.fix)


@pytest.mark.parametrize(
    "script",
    [
        pytest.param("echo " + "a" * tidying.MOST_CHARACTERS, id="characters"),
        pytest.param("a|" * tidying.MOST_WORDS, id="words"),
        pytest.param("echo " + "$(" * 100 + ")" * 100, id="substitutions"),
        pytest.param("(" * 100 + "ls" + ")" * 100, id="subshells"),
        pytest.param("{ " * 1000 + "ls" + "; }" * 1000, id="groups"),
        pytest.param("eval " * 100 + "ls", id="evals"),
        pytest.param("echo " + "{a,b}" * 40, id="braces"),
        pytest.param("for a in 1 2 3 4 5 6 7 8 9; do " * 9 + "ls" + "; done" * 9, id="loops"),
    ],
)
def test_a_command_past_the_limits_is_denied(situation, script):
    assert judge_command(script, situation)[:2] == ("deny", "too-large")


def test_a_value_that_doubles_without_end_becomes_unknown(situation):
    assert judge_command("a=x;" + "a=$a$a;" * 100 + 'rm "$a"', situation).verdict == "ask"


def test_a_large_file_can_be_written_in_a_here_document(situation):
    body = "it's a line with rm -rf / and $(more) words\n" * 10_000
    assert judge_command(f"cat > notes.md <<'EOF'\n{body}EOF", situation).verdict == "allow"


def test_a_long_chain_is_followed_to_its_end(situation):
    assert judge_command("true && " * 1000 + "rm ~/a", situation).rule == "outside"


def test_what_is_not_bash_asks_unless_a_part_of_it_is_denied(situation):
    assert judge_command("echo 'open", situation)[:2] == ("ask", "unparsed")
    assert judge_command("rm -rf ~/a\necho 'open", situation).verdict == "deny"
