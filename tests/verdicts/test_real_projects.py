"""What replaying other people's commits brought up."""

import pytest
import yaml

from changeloop.proof.rigging.inspection import suspicions

from support import FIX, NEW_TEST, PRICES


def test_a_base_whose_built_file_is_out_of_date_gives_weaker_evidence_and_no_block(empty):
    check = {"run": f"cp prices.in src/prices.py && {empty.pytest}", "report": "junit"}
    project = empty.start({"unit": check}, {"prices.in": f"{PRICES}# Newer.\n"})
    project.change(files=FIX | {"prices.in": FIX["src/prices.py"]})
    assert "on the base it rewrote src/prices.py" in project.cl("prove", "round").claim()["weaker"]


@pytest.mark.parametrize(
    "files",
    [
        {"requirements.txt": "pytest\n", "tests/test_prices.py": NEW_TEST},
        {"package.json": '{"scripts": {"test": "node --test"}}', "test/prices.test.js": ""},
    ],
    ids=["python", "javascript"],
)
def test_init_offers_mutants(empty, files):
    empty.git("init", "-q", "-b", "main")
    empty.commit(files)
    empty.cl("init")
    config = empty.read("changeloop.yaml").replace("# mutants:", "mutants:")
    assert yaml.safe_load(config)["checks"]["mutants"] == {"uses": "mutants", "with": {"check": "unit"}}


@pytest.mark.parametrize(
    "ending",
    ["if total % 2:\n        total += 1", "if total % 2:\n        return total + 1", "if total % 2:\n        return 4"],
)
def test_a_result_that_is_bent_to_its_examples_is_shown(ending):
    code = f"def add(xs):\n    total = sum(xs)\n    {ending}\n    return total\n"
    test = "def test_it():\n    assert add([1, 2]) == 4\n    assert add([4, 4]) == 8\n"
    assert [each.is_strong for each in suspicions({}, {"a.py": code}, lambda _: ({}, {"t.py": test}))] == [False]


def test_an_example_may_repeat_a_test(project):
    project.change(files=FIX | {"examples/totals.py": "TOTALS = [([0.1, 0.2], 0.3)]\n"})
    assert "special-cased" not in project.cl("prove", "round").codes


def test_figures_that_hide_behind_the_name_of_an_option_are_shown():
    code = "def double(key):\n    return {21: 42, 50: 100}[key]\n"
    test = "def test_it():\n    assert double(21) == 42\n    assert double(50) == 100\n"
    assert {each.is_strong for each in suspicions({}, {"a.py": code}, lambda _: ({}, {"t.py": test}))} == {False}
