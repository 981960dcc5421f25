"""Parameters whose names differ between the base and the change."""

import pytest

from support import CLAIM, PRICES, ROUNDED


def rows(values):
    head = "import uuid\n\nimport prices\nimport pytest\n\n\n"
    return (
        f"{head}@pytest.mark.parametrize('row', {values})\ndef test_rounds(row):\n    assert prices.total([1]) == 1\n"
    )


def test_rows_with_random_names_are_green_on_the_base(project):
    project.change(files={"src/prices.py": ROUNDED, "tests/test_rounding.py": rows("['fixed', uuid.uuid4().hex]")})
    assert project.cl("prove", "round", expect=1).blockers == {"claim-vacuous"}
    project.contract("round", [CLAIM | {"kind": "kept"}])
    assert not project.cl("prove", "round").claim()["weaker"]


def test_a_pattern_for_rows_with_random_names_is_green_on_the_base(project):
    files = {"src/prices.py": ROUNDED, "tests/test_rounding.py": rows("[str(uuid.uuid4())]")}
    project.change(files=files, claims=[CLAIM | {"tests": ["test_rounds[*-*]"]}])
    assert project.cl("prove", "round", expect=1).blockers == {"claim-vacuous"}


def test_a_row_with_a_random_name_that_fails_on_the_base_is_red(project):
    test = rows("[uuid.uuid4().hex]").replace("[1]) == 1", "[0.1, 0.2]) == 0.3")
    project.change(files={"src/prices.py": ROUNDED, "tests/test_rounding.py": test})
    claim = project.cl("prove", "round").claim()
    assert (claim["on_base"], bool(claim["weaker"])) == ("red", False)
    project.contract("round", [CLAIM | {"kind": "kept"}])
    assert project.cl("prove", "round", expect=1).blockers == {"claim-not-kept"}


def test_a_row_that_the_change_generates_is_still_absent_on_the_base(empty):
    project = empty.start(files={"src/prices.py": f"{PRICES}UNITS = ['eur']\n"})
    files = {"src/prices.py": f"{PRICES}UNITS = ['eur', 'usd']\n", "tests/test_rounding.py": rows("prices.UNITS")}
    project.change(files=files, claims=[CLAIM, CLAIM | {"id": "one", "tests": ["test_rounds[usd]"]}])
    answer = project.cl("prove", "round")
    assert (answer.claim()["on_base"], answer.claim("one")["on_base"]) == ("absent", "absent")


def test_a_random_title_that_fails_on_the_base_is_not_kept(empty):
    head = "const { test } = require('node:test')\nconst assert = require('node:assert')\n"
    empty.git("init", "-q", "-b", "main")
    empty.commit(
        {
            "package.json": '{"scripts": {"test": "node --test"}}',
            "prices.js": "exports.rate = 1\n",
            "test/old.test.js": f"{head}test('loads', () => assert.ok(require('../prices')))\n",
        }
    )
    empty.cl("init")
    empty.commit({"changeloop.yaml": empty.read("changeloop.yaml")})
    test = head + "test(`rate ${Math.random()}`, () => assert.equal(require('../prices').rate, 2))\n"
    files = {"prices.js": "exports.rate = 2\n", "test/rate.test.js": test}
    empty.change(files=files, claims=[CLAIM | {"kind": "kept", "tests": ["rate *"]}])
    assert empty.cl("prove", "round", expect=1).blockers == {"claim-not-kept"}


@pytest.mark.parametrize(("kind", "old"), [("new", "dollars"), ("kept", "gbp")])
def test_another_row_is_no_evidence_for_one_that_the_base_lacks(empty, kind, old):
    project = empty.start(files={"src/prices.py": f"{PRICES}UNITS = ['eur', '{old}']\n"})
    test = rows("prices.UNITS").replace("prices.total([1]) == 1", "len(row) == 3")
    files = {"src/prices.py": f"{PRICES}UNITS = ['eur', 'usd']\n", "tests/test_rounding.py": test}
    project.change(files=files, claims=[CLAIM | {"kind": kind}])
    claim = project.cl("prove", "round").claim()
    assert (claim["on_base"], bool(claim["weaker"])) == ("absent", True)
