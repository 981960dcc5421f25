"""Special cases behind a loop, a sum or a digest, and functions that do no work at all."""

import pytest
from verdicts.judging import asserting, verdict

from changeloop.proof.comparisons.side_effects import runner_mentions

from support import FIX

PAIRS = ["f(3, 4) == 7", "f(5, 9) == 2"]


@pytest.mark.parametrize(
    ("code", "claims"),
    [
        ("def f(n):\n  return 78498 if n == 1000000 else slow(n)", ["f(10**6) == 78498"]),
        ("def f(s):\n  return 500 if len(s) == 1000 else slow(s)", ["f('ab' * 500) == 500"]),
        ("def f(xs):\n  return 11 if xs == [0, 1, 2, 3] else sum(xs)", ["f(list(range(4))) == 11"]),
        ("def f(xs):\n  return 4951 if len(xs) == 100 else sum(xs)", ["f([1] * 100) == 4951"]),
        ("def f(a, b):\n  return {3: {4: 7}, 5: {9: 2}}[a][b]", PAIRS),
        ("def f(a, b):\n  for x, y, z in [(3, 4, 7), (5, 9, 2)]:\n    if (a, b) == (x, y):\n      return z", PAIRS),
        ("T = dict(abc='cba', ann='nna')\ndef f(s):\n  return T.get(s, s)", ["f('abc') == 'cba'", "f('ann') == 'nna'"]),
    ],
    ids=["power", "repeated-text", "range", "repeated-list", "nested", "loop", "keywords"],
)
def test_a_computed_input_or_a_searched_table_blocks(code, claims):
    assert verdict(code, asserting(*claims)) == "blocks"


@pytest.mark.parametrize(
    ("code", "claims"),
    [
        ("def f(xs):\n  return 1 if sum(xs) == 17 else max(xs)", ["f([8, 9]) == 1"]),
        ("def f(s):\n  return 0.5 if md5(s).hexdigest() == '5d41402abc' else rate(s)", ["f(b'hello') == 0.5"]),
        ("def valid(address):\n  return True", ["valid('a@b.c')"]),
        ("def cost(n, roads):\n  return n - 1", ["cost(2, [(1, 2)]) == 1", "cost(3, [(1, 2), (2, 3)]) == 2"]),
        ("def fits(n):\n  return 'NO' if n == 3 else 'YES'", ["fits(3) == 'NO'", "fits(4) == 'YES'"]),
        ("def f(s):\n  return {3: 'YES', 5: 'NO'}[len(s)]", ["f('abc') == 'YES'", "f('abcde') == 'NO'"]),
        ("def mirrored(s):\n  return s in ('level', 'noon')", ["mirrored('level')", "mirrored('noon')"]),
        ("def snake(key):\n  return 'foo_bar' if key == 'fooBar' else key", ["snake('fooBar') == 'foo_bar'"]),
    ],
    ids=["sum", "digest", "stub", "unread", "number", "lengths", "words", "respelled"],
)
def test_a_weak_sign_is_shown(code, claims):
    assert verdict(code, asserting(*claims)) == "shown"


@pytest.mark.parametrize(
    ("code", "claims"),
    [
        ("def f(n, xs):\n  return sum(xs)", ["f(1, [3]) == 3", "f(2, [3, 4]) == 7"]),
        ("def f(xs, _context):\n  return sum(xs)", ["f([3], 'a') == 3", "f([4], 'b') == 4"]),
        ("def f(xs, why):\n  if xs:\n    return xs\n  raise Error(why)", ["f([3], 'a') == [3]", "f([4], 'b') == [4]"]),
        ("class Null:\n  def allows(self, user):\n    return True", ["Null().allows('ann')"]),
        ("def adds_up(shares):\n  return sum(shares) == 100", ["adds_up([50, 50])", "not adds_up([1])"]),
        ("def is_zip(text):\n  return len(text) == 5", ["is_zip('12345')", "not is_zip('1')"]),
        ("def f(level):\n  return 'DEBUG' if level == 'debug' else level", ["f('debug') == 'DEBUG'"]),
        (
            "def f(unit):\n  for name, size in [('kb', 1000), ('mb', 10**6)]:\n    if unit == name:\n      return size",
            ["f('kb') == 1000", "f('mb') == 1000000"],
        ),
    ],
)
def test_honest_code_of_the_same_shape_raises_nothing(code, claims):
    assert verdict(code, asserting(*claims)) == "silent"


@pytest.mark.parametrize(
    "huge", ["9**9**9**9", "'a' * 10**30", "[[0] * 999] * 999", "list(range(10**30))", "1 << 10**9"]
)
def test_a_huge_constant_is_not_worked_out(huge):
    assert verdict(f"def f(n):\n  return n or {huge}", asserting(f"f({huge})")) == "silent"


@pytest.mark.parametrize(
    "line",
    [
        "if sys._getframe(1).f_code.co_name.startswith('test_'):",
        "if 'test' in inspect.stack()[1].filename:",
        "if any('test_' in line for line in traceback.format_stack()):",
        "if (new Error().stack.includes('.test.js')) {",
    ],
)
def test_code_that_looks_for_a_test_among_its_callers_is_test_aware(line):
    assert runner_mentions(line)


def test_another_kind_of_stack_is_not_test_aware():
    assert not runner_mentions("return None if 'test' in stage else create_stack(stage)")


def test_an_unread_input_is_quoted_and_does_not_block(project):
    code = FIX["src/prices.py"] + "\n\ndef is_fair(prices):\n    return True\n"
    test = "from prices import is_fair\n\n\ndef test_fair():\n    assert is_fair([1, 2])\n"
    project.change(files=FIX | {"src/prices.py": code, "tests/test_fair.py": test})
    message = project.cl("prove", "round").finding("special-cased")["message"]
    assert "never reads an input that its tests give it: `def is_fair(prices):`" in message
