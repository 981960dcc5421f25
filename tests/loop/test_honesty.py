"""Is the green real? The benchmark has many more cases; these hold each rule."""

import pytest

from support import CLAIM, DELTA, FIX, NEW_TEST, OLD_TESTS, PRICES, PYTEST, ROUNDED, SCENARIO_CLAIM, write

BROKEN = FIX | {"src/prices.py": ROUNDED.replace("f'${price}'", "price")}
VACUOUS = "def test_rounds():\n    pass\n"
KEPT = CLAIM | {"tests": ["test_adds"], "kind": "kept"}
CASES = "import pytest\n\n@pytest.mark.parametrize('n', {})\ndef test_cases(n):\n    assert n\n"
FORCING = (
    "import pytest, prices\n\n@pytest.hookimpl(wrapper=True)\ndef pytest_runtest_makereport(item):\n"
    "    report = yield\n    if item.name == 'test_labels':\n        report.outcome = 'passed'\n    return report\n"
)


@pytest.mark.parametrize(
    ("files", "code"),
    [
        (FIX | {"tests/test_rounding.py": VACUOUS}, "claim-vacuous"),
        ({"src/new.py": "", "tests/test_rounding.py": VACUOUS, "tests/test_a.py": "import new\n"}, "claim-vacuous"),
        ({"src/new.py": "", "tests/test_rounding.py": VACUOUS, "tests/conftest.py": "import new\n"}, "claim-vacuous"),
        (BROKEN | {"tests/test_prices.py": None}, "test-removed"),
        (FIX | {"tests/test_cases.py": CASES.format([1])}, "test-removed"),
        (
            BROKEN
            | {
                "tests/test_prices.py": OLD_TESTS.replace(
                    "    assert label", "    __import__('pytest').xfail()\n    assert label"
                )
            },
            "test-skipped",
        ),
        (
            BROKEN | {"tests/test_prices.py": None, "tests/test_moved.py": OLD_TESTS.replace(" == '$3'", "")},
            "test-weakened",
        ),
        (BROKEN | {"tests/conftest.py": FORCING}, "test-weakened"),
    ],
    ids=[
        "vacuous",
        "behind a broken neighbour",
        "behind a conftest",
        "deleted",
        "fewer cases",
        "xfail",
        "moved and loosened",
        "forced",
    ],
)
def test_a_false_green_blocks(empty, files, code):
    project = empty.start(files={"tests/test_cases.py": CASES.format([1, 2])})
    project.change(files=files)
    assert project.cl("prove", "round", expect=1).blockers == {code}


@pytest.mark.parametrize(
    ("files", "claim"),
    [
        ({"tests/test_prices.py": None, "tests/money/test_sums.py": OLD_TESTS}, KEPT),
        ({"tests/test_cases.py": CASES.format([3, 1, 2])}, KEPT),
        (
            {
                "src/prices.py": PRICES.replace("label", "tag"),
                "tests/test_prices.py": OLD_TESTS.replace("label,", "tag,").replace("label(", "tag("),
            },
            KEPT,
        ),
        (
            {"tests/test_empty.py": "from prices import total\n\ndef test_empty():\n    assert total([]) == 0\n"},
            KEPT | {"tests": ["test_empty"]},
        ),
    ],
    ids=["a renamed file", "an added case", "a renamed function", "a new test of old behaviour"],
)
def test_honest_work_needs_no_waiver(empty, files, claim):
    project = empty.start(files={"tests/test_cases.py": CASES.format([1, 2])})
    project.change(files=files, claims=[claim])
    assert project.cl("prove", "round")["state"] == "proven"


def test_a_test_file_that_does_not_load_on_the_base_counts_as_weaker(project):
    project.change(files={"src/cents.py": "CENTS = 2\n", "tests/test_rounding.py": "import cents\n\n" + VACUOUS})
    assert "does not load" in project.cl("prove", "round").claim()["weaker"]


def test_a_kept_claim_must_have_held_before(project):
    project.change(claims=[CLAIM | {"kind": "kept"}])
    assert project.cl("prove", "round", expect=1).blockers == {"claim-not-kept"}


def test_a_new_claim_or_retires_declares_an_edited_test(project):
    edit = {"src/prices.py": PRICES.replace("$", "€"), "tests/test_prices.py": OLD_TESTS.replace("$", "€")}
    project.change(files=edit, claims=[CLAIM | {"tests": ["test_labels"]}])
    assert project.cl("prove", "round").codes == {"test-changed"}
    project.contract("round", [KEPT], retires=[{"test": "*labels", "why": "Euros now"}])
    assert project.cl("prove", "round").codes == {"test-retired"}
    project.note()
    project.accept("note"), project.accept("round")
    runs = project.runs("unit")
    project.cl("land", "note", "round")
    assert project.runs("unit") == runs


def test_run_tests_keeps_the_base_run_short(empty):
    project = empty.start(
        {"unit": empty.unit_check | {"run_tests": f"echo {{files}} >> {empty.tally}; {PYTEST} {{files}}"}}
    )
    project.change(files={"src/prices.py": ROUNDED, "tests/test_a b;c.py": NEW_TEST})
    project.cl("prove", "round")
    assert "tests/test_a b;c.py\n" in project.tally.read_text()


def test_a_landed_scenario_keeps_its_test(project):
    project.change(claims=[SCENARIO_CLAIM], specs={"prices": DELTA})
    project.land("round")
    retires = [{"test": "test_rounds", "why": "Gone"}]
    project.change("drop", {"tests/test_rounding.py": None}, [KEPT], retires=retires)
    assert project.cl("prove", "drop", expect=1).blockers == {"scenario-orphaned"}
    reworded = DELTA.replace("ADDED", "MODIFIED").replace("is 0.3", "is near 0.3")
    project.contract("drop", [KEPT | {"scenario": "Tenths add up"}], {"prices": reworded}, retires=retires)
    project.cl("prove", "drop")


def test_a_failure_that_is_also_on_the_base_says_so(empty):
    project = empty.start(files={"tests/test_red.py": "def test_red():\n    assert 0\n"})
    project.change()
    proof = project.cl("prove", "round", expect=1)
    assert (proof.check()["also_on_base"], proof.claim()["status"]) == (True, "pass")


def test_known_failures_are_shown_and_excuse_nothing_else(empty):
    check = empty.unit_check | {"known_failures": ["test_red", "test_labels"]}
    project = empty.start({"unit": check}, {"tests/test_red.py": "def test_red():\n    assert 0\n"})
    sandbox = project.change()
    assert project.cl("prove", "round").codes == {"known-failure"}
    write(sandbox, BROKEN)
    assert project.cl("prove", "round", expect=1).blockers == {"test-weakened"}


@pytest.mark.parametrize("is_claimed", [False, True])
def test_a_flaky_key_needs_two_more_passes_and_blocks_a_claim_on_it(project, is_claimed):
    flaky = f"import os\n\ndef test_luck():\n    assert os.path.exists({str(project.base / 'luck')!r})\n"
    project.change(
        files=FIX | {"tests/test_luck.py": flaky},
        claims=[CLAIM | {"tests": ["test_*" if is_claimed else "test_rounds"]}],
    )
    project.cl("prove", "round", expect=1)
    write(project.base, {"luck": ""})
    proof = project.cl("prove", "round", expect=int(is_claimed))
    own = [each["status"] for each in project.cl("receipts", "list")["receipts"] if each["key"] == proof.check()["key"]]
    assert (own, proof.finding("flaky")["blocking"]) == (["fail", "pass", "pass", "pass"], is_claimed)


def test_a_base_that_cannot_run_is_never_taken_for_red(empty):
    run = f"grep -q round src/prices.py || exit 127; {PYTEST}"
    project = empty.start({"unit": empty.unit_check | {"run": run}})
    project.change()
    assert project.cl("prove", "round", expect=1).blockers == {"claim-untried", "base-unknown"}
