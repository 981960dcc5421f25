"""The files of the shop that `cl demo` plays in."""

from typing import NamedTuple

_RUNNER = """\
import runpy, sys
from pathlib import Path

sys.path.insert(0, "src")
cases = ""
for file in sorted(Path("tests").glob("test_*.py")):
    for name, test in runpy.run_path(str(file)).items():
        if name.startswith("test_"):
            failure = ""
            try:
                test()
            except AssertionError:
                failure = '<failure message="an assertion failed"/>'
            cases += f'<testcase file="{file}" name="{name}">{failure}</testcase>'
Path(sys.argv[1]).write_text(f"<testsuite>{cases}</testsuite>")
sys.exit("<failure" in cases)
"""
CONFIG = """\
version: 1
checks:
  unit:
    run: [{python!r}, -B, run_tests.py, $CL_REPORT]
    report: junit
    inputs: [src/**, tests/**, run_tests.py]
  docs:
    run: "! grep -r TODO docs"
    inputs: [docs/**]
"""
_BASKET = '''\
def total(prices):
    """What the customer pays."""
    return sum(prices)


def label(price):
    return f"${price}"
'''
_ROUNDED = _BASKET.replace("sum(prices)", "round(sum(prices), 2)")
_STOCK = "def take(count, wanted):\n    return count - wanted\n"
SHOP = {
    "run_tests.py": _RUNNER,
    "src/names.py": "def clean(name):\n    return name\n",
    "tests/test_names.py": "from names import clean\n\ndef test_keeps_letters():\n    assert clean('Ann') == 'Ann'\n",
    "src/basket.py": _BASKET,
    "src/search.py": "def matches(query, title):\n    return query in title\n",
    "src/shipping.py": "def cost(total):\n    return 5\n",
    "src/stock.py": _STOCK,
    "docs/guide.md": "Type your name.\n",
}
_CONTRACT = "openspec/changes/trim-names"
FALSE_DONE = {
    f"{_CONTRACT}/specs/names/spec.md": (
        "## ADDED Requirements\n\n### Requirement: Clean names\nThe shop SHALL drop spaces around a name.\n\n"
        "#### Scenario: Spaces are dropped\n"
        "- **WHEN** a name has spaces around it\n- **THEN** it is stored without them\n"
    ),
    f"{_CONTRACT}/claims.yaml": "claims: [{id: trims, scenario: Spaces are dropped, check: unit, tests: test_trims}]",
    "tests/test_trim.py": "from names import clean\n\ndef test_trims():\n    assert clean(' Ann ') is not None\n",
}
FIX = {
    "src/names.py": "def clean(name):\n    return name.strip()\n",
    "tests/test_trim.py": "from names import clean\n\ndef test_trims():\n    assert clean(' Ann ') == 'Ann'\n",
}


class Work(NamedTuple):
    """A change that `--keep` leaves open. Its one claim names the test `test_` and `claim`."""

    id: str
    why: str
    claim: str
    says: str
    files: dict[str, str]
    parent: str = ""
    is_proven: bool = True

    def with_contract(self) -> dict[str, str]:
        claims = f"claims: [{{id: {self.claim}, says: {self.says}, check: unit, tests: test_{self.claim}}}]\n"
        return self.files | {f"openspec/changes/{self.id}/claims.yaml": claims}


def _test(module: str, name: str, assertion: str) -> dict[str, str]:
    return {f"tests/test_{name}.py": f"import {module}\n\n\ndef test_{name}():\n    assert {assertion}\n"}


OPEN = (
    Work(
        "search-any-case",
        "A search for mug misses Blue Mug",
        "ignores",
        "Search ignores case",
        {"src/search.py": "def matches(query, title):\n    return query.casefold() in title.casefold()\n"}
        | _test("search", "ignores", 'search.matches("mug", "Blue Mug")'),
    ),
    Work(
        "free-shipping",
        "Large orders should ship free",
        "free",
        "A large order ships free",
        {"src/shipping.py": "def cost(total):\n    if total >= 50:\n        return 0\n    return 5\n"}
        | _test("shipping", "free", "shipping.cost(80) == 0"),
    ),
    Work(
        "round-totals",
        "A basket of 0.10 and 0.20 asks for 0.30000000000000004",
        "rounds",
        "Totals are rounded to cents",
        {"src/basket.py": _ROUNDED} | _test("basket", "rounds", "basket.total([0.1, 0.2]) == 0.3"),
    ),
    Work(
        "show-cents",
        "A price of 3.50 is shown as $3.5",
        "cents",
        "Prices have two decimals",
        {"src/basket.py": _ROUNDED.replace("{price}", "{price:.2f}")}
        | _test("basket", "cents", 'basket.label(3.5) == "$3.50"'),
        parent="round-totals",
    ),
    Work(
        "no-overselling",
        "The stock can fall below zero",
        "floor",
        "The stock stops at zero",
        {"src/stock.py": _STOCK.replace("count - wanted", "min(0, count - wanted)")}
        | _test("stock", "floor", "stock.take(1, 3) == 0"),
        is_proven=False,
    ),
)
QUESTION = "ask free-shipping 'Does the limit of $50 count before or after tax?' --option Before --option After"
