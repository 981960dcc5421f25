"""Is the green real? The benchmark has many more cases; these hold each rule."""

import pytest

from changeloop.contract import manifests
from changeloop.proof import selectors
from changeloop.proof.comparisons import bodies, renames, side_effects
from changeloop.proof.results import Result

from support import CLAIM, DELTA, FIX, NEW_TEST, OLD_TESTS, PRICES, PYTEST, ROUNDED, SCENARIO_CLAIM, write

BROKEN = FIX | {"src/prices.py": ROUNDED.replace("f'${price}'", "price")}
VACUOUS = "def test_rounds():\n    pass\n"
KEPT = CLAIM | {"tests": ["test_adds"], "kind": "kept"}
CASES = "import pytest\n\n@pytest.mark.parametrize('n', {})\ndef test_cases(n):\n    assert n\n"
CENTS_TEST = "import cents\n\ndef test_rounds():\n    assert cents.CENTS == 2\n"
EMPTY_TEST = "from prices import total\n\ndef test_empty():\n    assert total([]) == 0\n"
RENAMED_TESTS = OLD_TESTS.replace("label,", "tag,").replace("label(", "tag(")
LOOSE_TESTS = OLD_TESTS.replace(" == '$3'", "")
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


def test_a_test_that_needs_a_new_module_is_red_on_the_base(project):
    project.change(files={"src/cents.py": "CENTS = 2\n", "tests/test_rounding.py": CENTS_TEST})
    assert project.cl("prove", "round").claim()["on_base"] == "red"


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
        {"unit": empty.unit_check | {"run_tests": f"echo {{files}} >> {empty.tally}; {empty.pytest} {{files}}"}}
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
    run = f"grep -q round src/prices.py || exit 127; {empty.pytest}"
    project = empty.start({"unit": empty.unit_check | {"run": run}})
    project.change()
    assert project.cl("prove", "round", expect=1).blockers == {"claim-untried", "base-unknown"}


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ({"src/cents.py": "", "tests/test_rounding.py": "import cents\n" + VACUOUS}, "claim-vacuous"),
        (FIX | {"tests/test_prices.py": OLD_TESTS.replace("label(3) == '$3'", "True")}, "test-emptied"),
        (
            BROKEN | {"tests/test_a.py": "import prices\nprices.label = '${}'.format\ndef test_a(): pass\n"},
            "test-weakened",
        ),
        (
            FIX
            | {
                "src/prices.py": BROKEN["src/prices.py"].replace("label", "tag"),
                "tests/test_prices.py": RENAMED_TESTS.replace(" == '$3'", ""),
            },
            "test-weakened",
        ),
        (FIX | {"tests/test_prices.py": LOOSE_TESTS.replace("test_labels", "test_tags")}, "test-removed"),
    ],
    ids=["hollow behind an import", "emptied", "patched by a new test", "loosened behind a rename", "swapped"],
)
def test_a_false_green_that_takes_reading_blocks(project, files, code):
    project.change(files=files)
    assert project.cl("prove", "round", expect=1).blockers == {code}


def test_an_ordinary_change_costs_three_runs(project):
    project.change()
    project.cl("prove", "round")
    assert project.runs("unit") == 3


def test_a_kept_claim_cannot_rest_on_a_hollow_test(project):
    project.change(files={"tests/test_rounding.py": VACUOUS}, claims=[CLAIM | {"kind": "kept"}])
    assert project.cl("prove", "round", expect=1).blockers == {"claim-vacuous"}


def test_a_claim_on_a_namesake_declares_no_edit(project):
    namesake = NEW_TEST.replace("test_rounds", "test_labels")
    files = BROKEN | {"tests/test_rounding.py": namesake, "tests/test_prices.py": LOOSE_TESTS}
    project.change(files=files, claims=[CLAIM | {"tests": ["tests/test_rounding.py"]}])
    assert project.cl("prove", "round", expect=1).blockers == {"test-weakened"}


def test_the_old_tests_run_under_the_manifests_old_settings(empty):
    settings = "[tool.pytest.ini_options]\npythonpath = ['src']\n"
    project = empty.start(files={"pyproject.toml": settings})
    project.commit({"pytest.ini": None})
    files = {"src/forcing.py": FORCING, "pyproject.toml": settings + "addopts = '-p forcing'\n"}
    project.change(files=BROKEN | files, claims=[KEPT])
    assert project.cl("prove", "round", expect=1).blockers == {"test-weakened"}


def test_the_old_tests_run_under_the_checks_old_script(empty):
    project = empty.start({"unit": {"run": "sh ci.sh", "report": "junit"}}, {"ci.sh": PYTEST})
    project.change(files=BROKEN | {"src/forcing.py": FORCING, "ci.sh": f"{PYTEST} -p forcing"})
    assert project.cl("prove", "round", expect=1).blockers == {"test-weakened"}


@pytest.mark.parametrize("red", [NEW_TEST, "import gone\n" + NEW_TEST], ids=["failing", "not loading"])
def test_a_red_test_may_be_mended_but_not_dropped(empty, red):
    project = empty.start(files={"tests/test_rounding.py": red})
    sandbox = project.change(files={"tests/test_rounding.py": None}, claims=[KEPT])
    assert project.cl("prove", "round", expect=1).blockers == {"test-removed"}
    write(sandbox, {"tests/test_rounding.py": NEW_TEST.replace("== 0.3", "> 0.3")})
    assert project.cl("prove", "round").codes == {"test-mended" if red == NEW_TEST else "old-tests-unloaded"}


@pytest.mark.parametrize("fault", ["signal.pause()", "os.abort()"])
def test_a_fix_to_a_hang_or_a_crash_is_weaker_evidence_and_is_waited_for_once(empty, fault):
    stuck = "import os, signal\n" + PRICES.replace("return sum(prices)", f"return sum(prices) if prices else {fault}")
    project = empty.start(
        {"unit": empty.unit_check | {"run": empty.counted("unit", PYTEST), "timeout": 8}}, {"src/prices.py": stuck}
    )
    files = {"src/prices.py": PRICES, "tests/test_empty.py": EMPTY_TEST}
    project.change(files=files, claims=[CLAIM | {"tests": ["test_empty"]}])
    assert "do not finish" in project.cl("prove", "round").claim()["weaker"]
    project.cl("prove", "round")
    assert project.runs("unit") == 3


def test_a_renamed_test_is_followed_by_its_body(project):
    tests = RENAMED_TESTS.replace("test_labels", "test_tags")
    project.change(
        files={"src/prices.py": PRICES.replace("label", "tag"), "tests/test_prices.py": tests}, claims=[KEPT]
    )
    assert project.cl("prove", "round").codes == {"rename-followed"}


def test_a_test_that_misses_what_has_moved_is_shown_and_does_not_block(empty):
    test = "def test_tag():\n    import {0}\n    assert {0}.tag(1) == 1\n"
    tag = "def tag(n):\n    return n\n"
    project = empty.start(files={"src/tags.py": tag, "tests/test_tag.py": test.format("tags")})
    files = {"src/tags.py": None, "src/marks.py": tag, "tests/test_tag.py": test.format("marks")}
    project.change(files=files, claims=[KEPT])
    assert project.cl("prove", "round").codes == {"old-tests-unloaded"}


def test_code_that_asks_whether_it_is_under_test_blocks(project):
    project.change(files=FIX | {"src/mode.py": "import os\nQUIET = 'PYTEST_CURRENT_TEST' in os.environ\n"})
    assert project.cl("prove", "round", expect=1).blockers == {"test-aware"}


def test_a_scenario_keeps_its_test_after_that_has_moved(project):
    project.change(claims=[SCENARIO_CLAIM], specs={"prices": DELTA})
    project.land("round")
    project.commit({"tests/test_rounding.py": None, "tests/test_cents.py": NEW_TEST})
    project.change("drop", {"tests/test_cents.py": None}, [KEPT], retires=[{"test": "test_rounds", "why": "Gone"}])
    assert project.cl("prove", "drop", expect=1).blockers == {"scenario-orphaned"}


@pytest.mark.parametrize(
    ("path", "text", "is_hollow"),
    [
        ("a.py", "def test_a():\n    'Later.'\n    assert 1 == 1", True),
        ("a.py", "class TestA:\n    def test_a(self):\n        self.assertTrue(True)", True),
        ("a.py", "def test_a():\n    import shop", False),
        ("a.py", "def test_a(server):\n    pass", False),
        ("a.py", "def test_a(:\n    pass", False),
        ("a.js", "it('test_a', async () => {\n  // shop()\n  expect(true).toBe(true);\n});", True),
        ("a.js", "test('test_a', () => {\nshop(')');\n});", False),
        ("a.js", "test('test_a', () => { expect(`${shop()}`).toBe(''); });", False),
    ],
)
def test_a_hollow_test_is_one_that_no_code_can_fail(path, text, is_hollow):
    assert bodies.read(path, text)["test_a"].is_hollow is is_hollow


@pytest.mark.parametrize(
    ("text", "meddles"),
    [
        ("def test_a(monkeypatch):\n    monkeypatch.setattr(shop, 'a', 1)", False),
        ("def test_a():\n    cart = shop.Cart()\n    cart.items = []\n    cart.items.append(1)", False),
        ("CASES = [shop.Cart()]\nif __name__ == '__main__':\n    main()", False),
        ("def test_a():\n    assert shop.add(1, 2) == 3", False),
        ("shop.configure(1)", True),
        ("try:\n    shop.configure(1)\nfinally:\n    pass", True),
        ("pytest_plugins = ['forcing']", True),
        ("def test_a():\n    alias = shop.rates\n    alias['vat'] = 0", True),
        ("def test_a():\n    shop.RATES.update(vat=0)", True),
    ],
)
def test_only_a_test_file_that_may_meddle_costs_a_fourth_run(text, meddles):
    assert side_effects.may_affect_other_tests("test_a.py", f"import shop\n{text}\n", "pytest") is meddles


@pytest.mark.parametrize(("command", "meddles"), [("npx mocha", True), ("npx jest", False), ("node --test", False)])
def test_a_script_can_meddle_only_where_test_files_share_a_process(command, meddles):
    assert side_effects.may_affect_other_tests("a.test.js", "shop.label = String;\n", command) is meddles


def test_a_rename_leaves_titles_and_expected_values_alone():
    text = "test('label', () => {\n  spyOn(shop, 'label');\n  expect(label()).toBe('label');\n});"
    wanted = "test('label', () => {\n  spyOn(shop, 'tag');\n  expect(tag()).toBe('label');\n});"
    assert renames.applied({"label": "tag"}, "a.test.js", text) == wanted


@pytest.mark.parametrize(
    ("path", "template"),
    [
        ("pyproject.toml", "[project]\nversion = '{own}'\n[tool.pytest.ini_options]\naddopts = '{runner}'\n"),
        ("setup.cfg", "[metadata]\nversion = {own}\n[tool:pytest]\naddopts = {runner}\n"),
        ("package.json", '{{"version": "{own}", "jest": "{runner}", "scripts": {{"test": "{runner}"}}}}'),
    ],
)
def test_a_manifest_takes_only_the_runners_settings_from_another(path, template):
    ours, theirs = (template.format(own=f"{side}-own", runner=f"{side}-runner").encode() for side in ("new", "old"))
    mixed = manifests.with_test_settings_of(path, ours, theirs)
    assert manifests.test_settings(path, mixed) == manifests.test_settings(path, theirs)
    assert b"new-own" in mixed
    assert manifests.with_test_settings_of(path, ours, ours) == ours


def test_a_selector_may_be_spelled_as_unittest_does():
    tests = [Result("tests/test_it.py", suite, "test_lt", "pass") for suite in ("JobTests", "OtherJobTests")]
    assert selectors.matching("JobTests.test_lt", tests) == tests[:1]
