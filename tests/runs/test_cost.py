"""What a proof costs, counted in the tests that it executes, and that running less loses no rigour."""

import pytest

from changeloop.store import work
from changeloop.store.project import Project

from support import CLAIM, FIX, NEW_TEST, PRICES, ROUNDED, write

FILES, EACH = 8, 3
SIZE = FILES * EACH + 2
PART = "from prices import label, total\n" + "".join(
    f"\n\ndef test_{n}():\n    assert label({n}) == '${n}'\n" for n in range(EACH)
)
APPENDED = PART + NEW_TEST.partition("\n")[2]
NOTING = """\
import os


def pytest_runtest_call(item):
    with open({!r}, "a") as tally:
        print(os.getpid(), item.nodeid, file=tally)
"""
EUROS = ROUNDED.replace("f'${price}'", "'$1.0' if price == 1 else f'${price}'")


def landed_once(project, files=None, **settings):
    check = {"run": project.pytest, "run_tests": project.pytest + " {files}", "report": "junit", **settings}
    parts = {f"tests/test_part{n}.py": PART for n in range(FILES)}
    project.start({"unit": check}, {"tests/conftest.py": NOTING.format(str(project.tally)), **parts, **(files or {})})
    project.change("first", {"src/other.py": "LIMIT = 1\n"}, [CLAIM | {"tests": ["test_adds"], "kind": "kept"}])
    project.land("first")
    project.tally.write_text("")
    return project


def with_shards(project):
    return landed_once(project, shards=2)


@pytest.fixture
def suite(shared):
    return shared(landed_once)


@pytest.fixture
def sharded(shared):
    return shared(with_shards)


def executed(project):
    """The ids of each run's tests."""
    runs = {}
    for line in project.tally.read_text().splitlines():
        process, _, test = line.partition(" ")
        runs.setdefault(process, []).append(test)
    return list(runs.values())


def sizes(project):
    return sorted(map(len, executed(project)))


def test_an_appended_test_costs_one_suite_from_proof_to_landing(suite):
    suite.change(files={"src/prices.py": ROUNDED, "tests/test_part0.py": APPENDED})
    suite.land("round")
    assert sizes(suite) == [EACH + 1, EACH + 1, SIZE + 1]


def test_the_landed_tip_serves_a_check_that_sees_its_proof(empty):
    project = landed_once(empty, inputs=["**"])
    project.change()
    project.cl("prove", "round")
    assert sizes(project) == [1, 1, SIZE + 1]


def test_an_edited_test_file_is_the_only_one_that_runs_as_it_was(suite):
    suite.change(files=FIX | {"tests/test_part0.py": PART.replace("label(1) == '$1'", "'$1' == label(1)")})
    suite.cl("prove", "round")
    assert sizes(suite) == [1, 1, EACH, SIZE + 1]


def test_an_edit_to_one_suite_reruns_no_old_test_of_another(empty):
    checks = {
        name: {"run": empty.counted(name, f"{empty.pytest} tests/{name}"), "report": "junit"} for name in ("a", "b")
    }
    project = empty.start(checks, {"tests/a/test_a.py": PART, "tests/b/test_b.py": PART})
    project.change(
        files={"src/prices.py": ROUNDED, "tests/a/test_a.py": f"X = 1\n{APPENDED}"}, claims=[CLAIM | {"check": "a"}]
    )
    project.cl("prove", "round")
    assert (project.runs("a"), project.runs("b")) == (4, 2)


def test_a_weakened_test_is_caught_without_a_second_suite(empty):
    only = "from prices import label\n\n\ndef test_seven():\n    assert label(7) == '$7'\n"
    project = landed_once(empty, {"tests/test_seven.py": only})
    broken = ROUNDED.replace("f'${price}'", "'' if price > 6 else f'${price}'")
    project.change(files=FIX | {"src/prices.py": broken, "tests/test_seven.py": only.replace("==", "!=")})
    assert project.cl("prove", "round", expect=1).blockers == {"test-weakened"}
    assert sizes(project)[:-1] == [1] * 6


def test_a_file_that_imports_an_edited_one_runs_as_it_was_too(empty):
    table = "SEVEN = '$7'\n\n\ndef test_table():\n    assert SEVEN\n"
    user = (
        "from prices import label\nfrom test_table import SEVEN\n\n\ndef test_seven():\n    assert label(7) == SEVEN\n"
    )
    project = landed_once(empty, {"tests/test_table.py": table, "tests/test_seven.py": user})
    broken = ROUNDED.replace("f'${price}'", "'x' if price > 6 else f'${price}'")
    project.change(files=FIX | {"src/prices.py": broken, "tests/test_table.py": table.replace("$7", "x")})
    assert "test_seven" in project.cl("prove", "round", expect=1).finding("test-weakened")["message"]


def test_an_appended_method_cannot_take_the_place_of_an_inherited_test(empty):
    mixin = "from prices import label\n\n\nclass Labels:\n    def test_seven(self):\n        assert label(7) == '$7'\n"
    user = "from mixins import Labels\n\n\nclass TestShop(Labels):\n    shop = 1\n"
    project = landed_once(empty, {"tests/mixins.py": mixin, "tests/test_shop.py": user})
    broken = ROUNDED.replace("f'${price}'", "'x' if price > 6 else f'${price}'")
    override = user + "\n    def test_seven(self):\n        assert self.shop\n"
    project.change(files=FIX | {"src/prices.py": broken, "tests/test_shop.py": override})
    assert project.cl("prove", "round", expect=1).blockers == {"test-weakened"}


@pytest.mark.parametrize("test", [NEW_TEST, "from prices import rounded\n" + NEW_TEST])
def test_a_failing_claim_is_told_before_the_suite_runs(suite, test):
    suite.change(files={"tests/test_rounding.py": test})
    for command in ("prove", "status"):
        answer = suite.cl(command, "round", expect=None)
        assert (answer["state"], answer.check()["status"]) == ("building", "fail")
        assert answer.check()["failures"][0]["file"] == "tests/test_rounding.py"
    assert sum(sizes(suite)) <= 1


def test_passing_claims_do_not_stand_for_the_suite(suite):
    suite.change(files=FIX | {"src/prices.py": EUROS})
    assert suite.cl("prove", "round", expect=1).check()["counts"]["fail"] == FILES


NEEDS_COMPANY = "import sys\n\n\ndef test_rounds():\n    assert 'test_prices' in sys.modules\n"


def test_a_test_that_fails_only_alone_is_not_red_on_the_base(suite):
    suite.change(files=FIX | {"tests/test_rounding.py": NEEDS_COMPANY})
    assert suite.cl("prove", "round", expect=1).claim()["status"] == "fail"
    answer = suite.cl("prove", "round", expect=1)
    assert (answer.check()["status"], answer.blockers) == ("pass", {"claim-vacuous"})


def test_an_old_test_that_fails_only_alone_is_not_weakened(empty):
    company = NEEDS_COMPANY.replace("rounds", "company")
    project = landed_once(empty, {"tests/test_company.py": company})
    project.change(files=FIX | {"tests/test_company.py": company.replace("assert", "assert sys and")})
    assert project.cl("prove", "round").codes == set()


def failing(times, marker, when="True"):
    """A test that fails the first so many times."""
    return (
        f"from pathlib import Path\n\n\ndef test_clock():\n    seen = Path({str(marker)!r})\n"
        f"    if {when} and seen.stat().st_size < {times}:\n"
        "        seen.write_text(seen.read_text() + 'x')\n        raise TimeoutError\n"
    )


ON_OLD_TESTS = "'round' in Path('src/prices.py').read_text() and not Path('tests/test_rounding.py').exists()"


@pytest.mark.parametrize("edited", ["tests/test_clock.py", "tests/conftest.py"])
@pytest.mark.parametrize(("times", "blockers"), [(2, set()), (9, {"test-weakened"})])
def test_a_flake_among_the_old_tests_is_flaky_and_not_weakened(empty, edited, times, blockers):
    (marker := empty.base / "flakes").touch()
    project = landed_once(empty, {"tests/test_clock.py": failing(times, marker, ON_OLD_TESTS)})
    project.change(files=FIX | {edited: "LIMIT = 1\n" + project.read(edited).replace("Timeout", "Value")})
    answer = project.cl("prove", "round", expect=len(blockers))
    assert (answer.blockers, "flaky" in answer.codes, marker.stat().st_size) == (blockers, not blockers, min(times, 3))


def test_an_old_test_that_the_change_breaks_only_in_company_is_weakened(empty):
    project = landed_once(empty)
    leaking = ROUNDED.replace(
        "    return f'${price}'", "    SEEN.append(price)\n    return f'${price}' * (len(SEEN) < 23)"
    )
    resetting = "\n\ndef pytest_runtest_setup():\n    __import__('prices').SEEN.clear()\n"
    conftest = project.read("tests/conftest.py") + resetting
    files = {"src/prices.py": f"SEEN = []\n{leaking}", "tests/conftest.py": conftest}
    project.change(files=FIX | files)
    assert "test-weakened" in project.cl("prove", "round", expect=1).blockers


def test_a_claim_cannot_rest_on_a_test_that_flaked_before_the_suite(suite):
    (marker := suite.base / "flakes").touch()
    test = failing(1, marker) + "    assert __import__('prices').total([0.1, 0.2]) == 0.3\n"
    suite.change(files=FIX | {"tests/test_rounding.py": test}, claims=[CLAIM | {"tests": ["test_clock"]}])
    suite.cl("prove", "round", expect=1)
    assert suite.cl("prove", "round", expect=1).blockers == {"flaky"}


def test_a_test_that_is_red_on_the_base_points_to_known_failures(empty):
    project = empty.start(files={"tests/test_old.py": "def test_red():\n    assert len('ab') == 1\n"})
    project.change()
    assert "known_failures" in project.cl("prove", "round", expect=1)["next"]["why"]


def whole_runs(project):
    return [run for run in executed(project) if len(run) > EACH + 1]


def test_shards_run_each_test_once_with_new_files_and_without_deleted_ones(sharded):
    retired = {"retires": [{"test": "tests/test_part1.py", "why": "It repeats another"}]}
    sharded.change(files=FIX | {"tests/test_it's new.py": PART, "tests/test_part1.py": None}, **retired)
    check = sharded.cl("prove", "round").check()
    one, other = whole_runs(sharded)
    assert (len({*one, *other}), len(one + other), check["counts"]["pass"]) == (SIZE + 1,) * 3
    assert "[shard 2 of 2]" in sharded.run("receipts", "show", check["receipt"]).out


def test_shards_are_balanced_by_their_recorded_time(empty):
    timed = "def pytest_runtest_logreport(report):\n    report.duration = 100 if 'prices' in report.nodeid else 1\n"
    project = landed_once(
        empty, {"conftest.py": f"import pytest\n\n\n@pytest.hookimpl(tryfirst=True)\n{timed}"}, shards=2
    )
    project.change()
    project.cl("prove", "round")
    assert ["tests/test_prices.py::test_adds", "tests/test_prices.py::test_labels"] in executed(project)


RED = "def test_late():\n    assert len('a') == 2\n"


@pytest.mark.parametrize(
    "files",
    [
        {"tests/test_late.py": RED},
        {"tests/late_test.py": RED},
        {"tests/deep/test_late.py": RED},
        {"tests/test_late.py": "import absent\n"},
        {"tests/check_late.py": RED, "pytest.ini": "[pytest]\npythonpath = src\npython_files = test_* check_*\n"},
    ],
)
def test_no_new_test_escapes_the_shards(sharded, files):
    sharded.change(files=FIX | files)
    [failure] = sharded.cl("prove", "round", expect=1).check()["failures"]
    assert "late" in failure["file"]


def test_a_first_doctest_does_not_escape_the_shards(empty):
    project = landed_once(
        empty,
        {
            "pytest.ini": "[pytest]\npythonpath = src\naddopts = --doctest-modules\n",
            "src/prices.py": PRICES + "\ndef describe(_): ...\n",
        },
        shards=2,
    )
    project.change(files=FIX | {"src/prices.py": '"""\n>>> 1\n2\n"""\n' + ROUNDED})
    assert project.cl("prove", "round", expect=1).check()["failures"][0]["file"] == "src/prices.py"


@pytest.mark.parametrize("more", [" -W error", " && ! grep -q warn src/prices.py"])
def test_shards_never_stand_for_a_run_that_does_more(empty, more):
    project = landed_once(empty, run=empty.pytest + more, shards=2)
    project.change(
        files=FIX
        | {"src/prices.py": ROUNDED.replace("    return f", "    __import__('warnings').warn('')\n    return f")}
    )
    answer = project.cl("prove", "round", expect=1)
    assert (answer.check()["status"], "runs without shards" in answer.err) == ("fail", True)


def test_shards_never_stand_for_a_run_that_takes_more_tests(empty):
    project = landed_once(empty, run_tests=f"{empty.pytest} -k 'not labels' {{files}}", shards=2)
    project.change(files=FIX | {"src/prices.py": ROUNDED.replace("f'${price}'", "f'${price}' * (price != 3)")})
    assert project.cl("prove", "round", expect=1).check()["status"] == "fail"


def test_an_appended_test_hides_no_rewritten_snapshot(empty):
    reading = "from pathlib import Path\nfrom prices import label\n\n\ndef test_seven():\n"
    reading += "    assert label(7) == Path('tests/__snapshots__/test_seven.py.snap').read_text()\n"
    project = landed_once(empty, {"tests/test_seven.py": reading, "tests/__snapshots__/test_seven.py.snap": "$7"})
    broken = ROUNDED.replace("f'${price}'", "'x' if price > 6 else f'${price}'")
    tests = {
        "tests/test_seven.py": reading + "\n\ndef test_more():\n    assert label(1)\n",
        "tests/__snapshots__/test_seven.py.snap": "x",
    }
    project.change(files=FIX | tests | {"src/prices.py": broken})
    assert project.cl("prove", "round", expect=1).blockers == {"test-weakened"}


def test_the_runs_of_a_check_take_turns(empty):
    busy = empty.base / "busy"
    run = f"mkdir {busy} || echo met >> {empty.tally}; {empty.pytest}; code=$?; rmdir {busy}; exit $code"
    project = empty.start({"unit": {"run": run, "report": "junit"}}, jobs=4)
    project.change(files=FIX | {"tests/conftest.py": ""})
    project.cl("prove", "round")
    assert project.runs("met") == 0


def test_a_shard_without_tests_fails_nothing(empty):
    project = landed_once(empty, shards=12)
    project.change(files=FIX | {"tests/test_none.py": "LIMIT = 1\n"})
    assert project.cl("prove", "round").check()["counts"]["pass"] == SIZE + 1


def quarantined(project, until):
    entry = {"test": "test_labels", "reason": "It reads the clock", "until": until}
    return project.start({"unit": project.unit_check | {"quarantine": [entry]}})


NO_LABEL = ROUNDED.replace("f'${price}'", "''")


def test_a_quarantined_test_may_fail_but_must_run_and_proves_no_claim(empty):
    project = quarantined(empty, "2999-01-01")
    sandbox = project.change(files=FIX | {"src/prices.py": NO_LABEL})
    assert "It reads the clock" in project.cl("prove", "round").finding("quarantined")["message"]
    write(sandbox, {"src/prices.py": ROUNDED})
    project.contract("round", [CLAIM, CLAIM | {"id": "labels", "tests": ["test_labels"], "kind": "kept"}])
    assert "quarantine" in project.cl("prove", "round", expect=1).claim("labels")["note"]
    project.contract("round", [CLAIM])
    write(sandbox, {"tests/test_prices.py": project.read("tests/test_prices.py").partition("\n\ndef test_labels")[0]})
    assert project.cl("prove", "round", expect=1).blockers == {"test-removed"}


def test_a_quarantine_that_has_ended_excuses_nothing(empty):
    project = quarantined(empty, "2020-01-01")
    project.change(files=FIX | {"src/prices.py": NO_LABEL})
    answer = project.cl("prove", "round", expect=1)
    assert (answer.check()["status"], answer.codes) == ("fail", {"quarantine-expired"})


def test_a_long_run_says_how_long_it_should_take(suite):
    project = Project(suite.root)
    [path] = project.state.glob("work/_timings/*.json")
    work.note(project, "_timings", path.stem, work.recall(project, "_timings", path.stem) | {"seconds": 180})
    suite.change()
    assert "running unit (about 3 min)" in suite.cl("prove", "round").err
