"""Parameters whose names differ between the base and the change."""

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


def test_a_row_that_the_change_generates_is_still_absent_on_the_base(empty):
    project = empty.start(files={"src/prices.py": f"{PRICES}UNITS = ['eur']\n"})
    files = {"src/prices.py": f"{PRICES}UNITS = ['eur', 'usd']\n", "tests/test_rounding.py": rows("prices.UNITS")}
    project.change(files=files, claims=[CLAIM, CLAIM | {"id": "one", "tests": ["test_rounds[usd]"]}])
    answer = project.cl("prove", "round")
    assert (answer.claim()["on_base"], answer.claim("one")["on_base"]) == ("absent", "absent")
