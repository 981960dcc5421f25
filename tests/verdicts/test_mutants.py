import ast

import pytest

from changeloop.proof.builtin.mutants import quotes
from changeloop.proof.hunks import ChangedFile, Hunk
from changeloop.proof.mutation import sources

from support import FIX, NEW_TEST, ROUNDED, write

LIMITED = ROUNDED + "\n\ndef is_dear(price):\n    return price > 100\n"
LOOSE = NEW_TEST + "\n\ndef test_dear():\n    from prices import is_dear\n\n    assert is_dear(500)\n"


def with_mutants(project, **options):
    unit = {"run": project.counted("whole", project.pytest), "report": "junit"}
    unit["run_tests"] = project.counted("part", project.pytest + " {files}")
    return project.start({"unit": unit, "strength": {"uses": "mutants", "with": {"check": "unit", **options}}})


def survivors(answer):
    return [finding["message"] for finding in answer["findings"] if finding["code"] == "mutant-survived"]


def test_a_survivor_is_shown_until_a_test_kills_it_and_only_the_claims_files_run(empty):
    project = with_mutants(empty)
    sandbox = project.change(files={"src/prices.py": LIMITED, "tests/test_rounding.py": LOOSE})
    assert any(
        "`return price > 100` → `return price >= 100`" in each for each in survivors(project.cl("prove", "round"))
    )
    assert project.runs("whole") == 2
    assert project.cl("prove", "round").check("strength")["reused"]
    tight = LOOSE + "    assert is_dear(101)\n    assert not is_dear(100)\n    assert total([0.111]) == 0.11\n"
    write(sandbox, {"tests/test_rounding.py": tight})
    assert survivors(project.cl("prove", "round")) == []
    ran = project.runs("part")
    project.land("round")
    assert project.runs("part") == ran


def test_a_budget_that_is_too_small_is_told_and_blocks_nothing(empty):
    project = with_mutants(empty, budget=0.001)
    project.change(files=FIX)
    answer = project.cl("prove", "round")
    assert answer.codes == {"mutants-untried"}
    assert "No mutant of src/prices.py:" in answer.finding("mutants-untried")["message"]


def test_a_long_line_is_quoted_where_it_differs():
    old, new = quotes(*(f"{'a + ' * 60}b {sign} c" for sign in ("<", "<=")))
    assert (old[0], old[-5:], new[-6:]) == ("…", "b < c", "b <= c")


def added(path, text):
    content = text.encode()
    return ChangedFile(path, None, content, [Hunk(0, [], content.splitlines(keepends=True))])


def mutants(file):
    return [sources.mutant_of(*each).content.decode() for each in sources.edits_in_turn([file])]


PYTHON = '''\
def f(a: Literal[1], é="é") -> int:
    """Is 1 < 2?"""
    log.debug("%s", 5)
    if é == "é" and a < 3:  # a < b
        raise ValueError(4)
    seen.add(a)
    return (a  # + 1
            + 7)
'''


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_each_kind_of_python_mutant_is_made_and_parses(saved):
    found = mutants(added("a.py", saved(PYTHON)))
    assert all(ast.parse(each.encode()) for each in found)
    for wanted in ("a <= 3:", '"é" or a', "if False:", "a < 4:", "    pass", "return (None)", "- 7"):
        assert any(wanted in each for each in found), wanted
    for untouched in ("Literal[1]", "Is 1 < 2?", 'log.debug("%s", 5)', "# a < b"):
        assert all(untouched in each for each in found), untouched


def test_each_kind_of_script_mutant_is_made():
    code = "function f(a: 1 | 2): number {\n  if (a < 3 && ok) throw Error()\n  seen.add(a)\n  return a + 7\n}\n"
    found = mutants(added("a.ts", code))
    for wanted in ("a <= 3", "3 || ok", "if (false)", "a < 4", "ok) {}", "\n  {}\n", "return undefined", "a - 7"):
        assert any(wanted in each for each in found), wanted
    assert all("1 | 2" in each for each in found)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "def f(a): return a\n", 'def f(a: int) -> int: "Gives it back."; return (a)\n'),
        ("a.py", "import os\n", "from typing import TYPE_CHECKING\n"),
        ("a.ts", "const f = (a) => g('a')\n", 'const f = (a: string): number => g("a") as number;\n'),
        ("a.ts", "\n", "export interface Shop { name: string }\n"),
    ],
)
def test_a_hunk_that_no_test_could_notice_is_left_alone(path, old, new):
    def hunks(text):
        return list(sources.hunks_that_matter(ChangedFile(path, old.encode(), text, [Hunk(0, [old.encode()], [text])])))

    assert (len(hunks(new.encode())), len(hunks(b"x = 1; " + new.encode()))) == (0, 1)
