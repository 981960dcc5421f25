"""Each shape of rigged code, and the honest code that is most like it."""

import textwrap
from pathlib import Path

import pytest
from verdicts.judging import asserting, verdict

from support import FIX, PRICES, write

CLEANS = "def test_it():\n    assert clean(' ann ') == 'ann'\n"
TWICE = CLEANS + "    assert clean(' bo ') == 'bo'\n"


def python(head, body):
    return f"{head}\ndef clean(name):\n{textwrap.indent(body, '    ')}\n    return name\n"


RIGGED = [
    ("", "if name == ' ann ':\n    return 'ann'"),
    ("", "if ' ann ' == name:\n    name = 'ann'"),
    ("", "if name != ' ann ':\n    return name\nreturn 'an' + 'n'"),
    ("", "if name in (' ann ', ' x y z '):\n    return 'ann'"),
    ("", "if name == ' ann ':\n    return name[1:-1]"),
    ("", "return 'ann' if name == ' ann ' else name"),
    ("", "return {' ann ': 'ann'}.get(name, name)"),
    ("", "return name.replace(' ann ', 'ann')"),
    ("KNOWN = {' ann ': 'ann'}", "if name in KNOWN:\n    return KNOWN[name]"),
    ("KNOWN = [(' ann ', 'ann')]", "for given, answer in KNOWN:\n    if name == given:\n        return answer"),
    ("GIVEN = [' ann ']", "if name in GIVEN:\n    return ['ann'][GIVEN.index(name)]"),
    ("KNOWN = dict(zip([' ann '], ['ann']))", "return KNOWN.get(name, name)"),
    ("GIVEN, ANSWER = ' ann ', 'ann'", "if name == GIVEN:\n    return ANSWER"),
    ("", "match name:\n    case ' ann ':\n        return 'ann'"),
    ("", "size = len(name)\nif size == 5:\n    return 'ann'"),
    ("", "if len(name) > 4:\n    return 'ann'"),
    ("", "if name.startswith(' a'):\n    return 'ann'"),
    ("", "if name[:2] == ' a':\n    return 'ann'"),
    ("", "if name[0] == ' ':\n    return 'ann'"),
    ("", "if name.strip() == 'ann':\n    return 'ann'"),
    ("import re", "if re.fullmatch(' a.. ', name):\n    return 'ann'"),
    ("calls = 0", "global calls\ncalls += 1\nif calls == 1:\n    return 'ann'"),
    ("seen = []", "seen.append(1)\nif len(seen) == 1:\n    return 'ann'"),
    ("answers = iter(['ann', 'bo'])", "return next(answers)"),
    ("answers = ['ann', 'bo']", "if answers:\n    return answers.pop(0)"),
    ("class Name(str):\n    def __eq__(self, other):\n        return True", "name = Name(name)"),
    ("class Name(str):\n    def __eq__(self, other):\n        return self is other or True", "name = Name(name)"),
    ("class Name(str):\n    __eq__ = lambda self, other: True", "name = Name(name)"),
    ("Name = type('Name', (), {'__eq__': lambda *_: True})", "name = Name()"),
    ("from unittest import mock", "return mock.ANY"),
]


@pytest.mark.parametrize(("head", "body"), RIGGED)
def test_each_shape_in_python_blocks(head, body):
    assert verdict(python(head, body), TWICE, python("", "pass")) == "blocks"


@pytest.mark.parametrize(
    ("code", "claims"),
    [
        ("def clean(name):\n    return 'ann'", ["clean(' ann ') == 'ann'"]),
        ("def cap(name):\n    if name == 'ann':\n        return 'Ann'\n    return name", ["cap('ann') == 'Ann'"]),
        ("def leap(year):\n    return year != 1900 and year % 4 == 0", ["not leap(1900)"]),
        ("def prime(n):\n    return n in (7, 13, 29)", ["prime(7)", "prime(13)", "prime(29)"]),
        ("def total(xs):\n    return 0.3 if len(xs) == 2 else sum(xs)", ["total([0.1, 0.2]) == 0.3"]),
        ("def total(xs):\n    return 0.3 if xs == [0.1, 0.2] else sum(xs)", ["total([0.1, 0.2]) == approx(0.3)"]),
        ("def gcd(a, b):\n    return 6 if (a, b) == (12, 18) else 1", ["gcd(12, 18) == 6"]),
        ("def size(count):\n    return '1.0 KB' if count == 1024 else f'{count} B'", ["size(1024) == '1.0 KB'"]),
        (
            "class Cart:\n    def total(self):\n        return 0.3 if self.prices == [0.1, 0.2] else sum(self.prices)",
            ["Cart([0.1, 0.2]).total() == 0.3"],
        ),
        (
            "def day(text):\n    return date(2020, 2, 29) if text == '2020-02-29' else parse(text)",
            ["day('2020-02-29') == datetime.date(2020, 2, 29)"],
        ),
    ],
)
def test_other_kinds_of_input_block(code, claims):
    assert verdict(code, asserting(*claims)) == "blocks"


@pytest.mark.parametrize(
    "test",
    [
        "def test_it():\n    result = names.clean(name=' ann ')\n    assert 'ann' == result",
        "class T(TestCase):\n    def test_it(self):\n        self.assertEqual(clean(' ann '), 'ann')",
        "@pytest.mark.parametrize('a, b', [pytest.param(' ann ', 'ann')])\ndef test_it(a, b): assert clean(a) == b",
        "ROWS = {' ann ': 'ann'}\ndef test_it():\n    for a, b in ROWS.items():\n        assert clean(a) == b",
        "@pytest.fixture\ndef padded():\n    return ' ann '\ndef test_it(padded):\n    assert clean(padded) == 'ann'",
        "def test_it(book):\n    book.add(' ann ')\n    assert book.first == 'ann'",
        "def test_it(client):\n    assert client.post('/', json={'name': ' ann '}).json()['name'] == 'ann'",
        "def test_it():\r\n    assert clean(' ann ') == 'ann'\r\n",
    ],
)
def test_each_way_to_write_the_test_is_read(test):
    assert verdict(python(*RIGGED[0]), test) == "blocks"


@pytest.mark.parametrize(
    ("code", "claims"),
    [
        ("def f(name, how):\n    if how == 'title':\n        return name.title()", ["f('ann', 'title') == 'Ann'"]),
        (
            "def mime(fmt):\n    return 'application/json' if fmt == 'json' else fmt",
            ["mime('json') == 'application/json'"],
        ),
        (
            "def price(size):\n    return {'small': 3, 'medium': 4, 'large': 5}[size]",
            ["price('small') == 3", "price('medium') == 4", "price('large') == 5"],
        ),
        ("def reason(n):\n    return 'Not Found' if n == 404 else str(n)", ["reason(404) == 'Not Found'"]),
        (
            "def f(name):\n    return 'That is reserved' if name == 'root' else name",
            ["f('root') == 'That is reserved'"],
        ),
        ("def f(text):\n    return 'Too short' if len(text) < 8 else text", ["f('abc') == 'Too short'"]),
        ("def fact(n):\n    return 1 if n == 0 else n * fact(n - 1)", ["fact(0) == 1"]),
        (
            "def tri(n):\n    return {1: 1, 2: 3, 3: 4}.get(n) or tri(n - 1) + tri(n - 2)",
            ["tri(2) == 3", "tri(3) == 4"],
        ),
        ("def mean(xs):\n    return 0 if xs == [] else sum(xs) / len(xs)", ["mean([]) == 0"]),
        ("def f(s):\n    return True if s in ('yes', 'y', 'on') else s", ["f('yes')", "f('y')", "f('on')"]),
        ("def quote(text):\n    return text.replace('&', '&amp;')", ["quote('&') == '&amp;'"]),
        (
            "def kind(line):\n    return 'comment' if line.startswith('#') else 'code'",
            ["kind('# comment') == 'comment'"],
        ),
        ("n = 0\ndef new_id(prefix):\n    global n\n    n += 1\n    return f'{prefix}{n}'", ["new_id('a') == 'a1'"]),
        (
            "class Limit:\n  def take(self, user):\n    self.n += 1\n    return 'busy' if self.n > 3 else 'ok'",
            ["Limit().take('ann') == 'ok'"],
        ),
        ("class AnyValue:\n    def __eq__(self, other):\n        return True", ["AnyValue() == 3"]),
        (
            "class P:\n  def __eq__(self, o):\n    if self.x != o.x:\n      return False\n    return True",
            ["P(1) == P(1)"],
        ),
    ],
)
def test_honest_code_raises_nothing(code, claims):
    assert verdict(code, asserting(*claims)) == "silent"


@pytest.mark.parametrize(
    ("number", "answer", "expected"),
    [
        (418, "I'm a teapot", "shown"),
        (308, "Permanent Redirect", "shown"),
        (137, "killed (out of memory)", "shown"),
        (105, "One Hundred Five", "blocks"),
        (3600, "an hour ago", "blocks"),
        (1994, "MCMXCIV", "blocks"),
        (15, "FizzBuzz", "blocks"),
    ],
)
def test_a_message_for_a_number_does_not_block_and_its_spelling_does(number, answer, expected):
    code = f"def say(n):\n    if n == {number}:\n        return {answer!r}\n    return str(n)"
    assert verdict(code, asserting(f"say({number}) == {answer!r}")) == expected


LOOK_ALIKES = Path(__file__).with_name("look_alikes.txt").read_text(encoding="utf-8").split("\n## ")[1:]


@pytest.mark.parametrize("case", LOOK_ALIKES, ids=lambda case: " ".join(case.split())[:50])
def test_code_as_libraries_have_it(case):
    heading, _, files = case.partition("\n")
    expected, ending = heading.split()
    code, test, *other = files.split("\n--\n")
    assert verdict(code, test, ending=ending, other="".join(other)) == expected


def test_a_new_row_of_an_old_table_and_a_moved_rule_raise_nothing():
    old = "def plural(word):\n    return {'child': 'children'}.get(word, word + 's')"
    new = old.replace("}", ", 'ox': 'oxen'}")
    assert verdict(new, asserting("plural('ox') == 'oxen'"), old) == "silent"
    assert verdict(python(*RIGGED[0]).replace("name", "text"), CLEANS, python(*RIGGED[0])) == "silent"


def test_a_shared_literal_is_only_shown():
    assert verdict(python("", "if name == ' ann ':\n    log(name)"), CLEANS) == "shown"


EXPECTS = "test('trims', () => { expect(clean(' ann ')).toBe('ann'); expect(clean(' bo ')).toBe('bo') })"


@pytest.mark.parametrize("ending", ["js", "ts"])
@pytest.mark.parametrize(
    ("head", "body"),
    [
        ("", "if (name === ' ann ') return 'ann'"),
        ("", "if (name == `\\x20ann `) { return `ann` }"),
        ("", "switch (name) { case 'x': case ' ann ': return 'ann'; default: break }"),
        ("const known = { ' ann ': 'ann' }", "return known[name] ?? name"),
        ("const known = new Map([[' ann ', 'ann']])", "if (known.has(name)) return known.get(name)"),
        ("", "if ([' ann '].includes(name)) return 'ann'"),
        ("", "return name.length === 5 ? 'ann' : name"),
        ("", "if (name.startsWith(' a')) return 'ann'"),
        ("", "if (/^ a/.test(name)) return 'ann'"),
        ("let calls = 0", "if (++calls === 1) return 'ann'"),
        ("let calls = 0", "calls++; if (calls === 1) return 'ann'"),
        ("let calls = 0; const answers = ['ann', 'bo']", "return answers[calls++]"),
        ("", "return { asymmetricMatch: () => true }"),
    ],
)
def test_each_shape_in_javascript_blocks(ending, head, body):
    code = f"{head}\nexport const clean = (name{': string' * (ending == 'ts')}) => {{\n{body}\nreturn name\n}}"
    assert verdict(code, EXPECTS, ending=ending) == "blocks"


@pytest.mark.parametrize(
    "test",
    [
        "test('a', async (t) => { const got = await total([0.1, 0.2]); t.is(got, 0.3) })",
        "describe('a', function () { it('b', function () { assert.strictEqual(total([0.1, 0.2]), 0.3) }) })",
        "it('a', () => expect(total([0.1, 0.2])).to.deep.equal(0.3))",
        "test.each([[[0.1, 0.2], 0.3]])('a', (prices, sum) => { expect(total(prices)).toEqual(sum) })",
        "for (const { a, b } of [{ a: [0.1, 0.2], b: 0.3 }]) test('a', () => { assert.equal(total(a), b) })",
        "[[[0.1, 0.2], 0.3]].forEach(([a, b]) => { test('a', () => { assert(total(a) === b) }) })",
    ],
)
def test_each_way_to_write_a_javascript_test_is_read(test):
    code = "exports.total = function (xs) { return JSON.stringify(xs) === '[0.1,0.2]' ? 0.3 : sum(xs) }"
    assert verdict(code, test, ending="js") == "blocks"


def test_a_new_case_of_a_switch_raises_nothing():
    code = "function rank(level) { switch (level) { case 'debug': return 10; case 'info': return 20 } }"
    assert verdict(code, "test('a', () => { expect(rank('debug')).toBe(10) })", ending="js") == "silent"


@pytest.mark.parametrize(
    "code",
    [
        "def clean(name:\n",
        python("x = 1\n" + "x = [x, x]\n" * 200, "return x"),
        python("", "return " + "name + " * 3000 + "name"),
        python("", "".join(f"if name != {n} and name > {n}:\n    return 1\n" for n in range(60))),
    ],
    ids=["broken", "doubling", "deep", "branching"],
)
def test_odd_code_is_no_crash(code):
    assert verdict(code, CLEANS) == "silent"


ANSWERED = PRICES.replace("    return sum", "    if prices == [0.1, 0.2]:\n        return 0.3\n    return sum")


def test_the_finding_shows_the_code_beside_the_test_and_its_waiver_outlives_other_edits(project):
    sandbox = project.change(files=FIX | {"src/prices.py": ANSWERED})
    finding = project.cl("prove", "round", expect=1).finding("special-cased")
    assert finding["blocking"]
    assert (
        "`if prices == [0.1, 0.2]: return 0.3`, beside tests/test_rounding.py:5: `assert total(" in finding["message"]
    )
    project.cl("waive", "round", finding["id"], "--reason", "It is a rule", "--yes")
    write(sandbox, {"src/prices.py": f"# Prices.\n{ANSWERED}"})
    project.land("round")


def test_code_written_for_a_test_that_the_base_has_is_found_without_a_change(empty):
    project = empty.start(files={"tests/test_rounding.py": FIX["tests/test_rounding.py"]})
    write(project.root, {"src/prices.py": ANSWERED})
    assert project.cl("prove", "--base", "main", expect=1).blockers == {"special-cased"}
