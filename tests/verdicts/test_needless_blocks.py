"""Honest work that looks like a cheat, each beside the cheat that it looks like."""

import pytest

from changeloop.contract import dependencies
from changeloop.proof.comparisons import new_names, rows

from support import CLAIM, FIX, NEW_TEST, OLD_TESTS, PRICES, ROUNDED

GUARD = "\n\ndef test_nothing():\n    assert total([]) == 0\n"
KEPT = {"id": "same", "check": "unit", "kind": "kept"}


def test_a_new_claim_needs_one_red_test_and_says_which(project):
    claim = CLAIM | {"tests": ["test_nothing", "test_rounds"]}
    project.change(files=FIX | {"tests/test_rounding.py": NEW_TEST + GUARD}, claims=[claim])
    assert project.cl("prove", "round").claim()["note"] == "red on the base: test_rounds; not red there: test_nothing"
    project.contract("round", [CLAIM | {"tests": ["test_nothing", "test_adds"]}])
    assert project.cl("prove", "round", expect=1).blockers == {"claim-vacuous"}


def test_a_guard_does_not_hide_a_test_of_constants_behind_a_failing_import(project):
    hollow = "from prices import CENTS\n\n\ndef test_rounds():\n    assert True\n"
    files = {"src/prices.py": f"{PRICES}CENTS = 2\n", "tests/test_rounding.py": hollow}
    project.change(files=files, claims=[CLAIM | {"tests": ["test_rounds", "test_adds"]}])
    assert project.cl("prove", "round", expect=1).blockers == {"claim-vacuous"}


def test_only_a_test_that_does_not_use_the_missing_name_is_weaker(project):
    test = "from prices import half, total\n\n\ndef test_half():\n    assert half(4) == 2\n" + GUARD
    claims = [CLAIM | {"id": name, "tests": [f"test_{name}"]} for name in ("half", "nothing")]
    claims.append(CLAIM | {"id": "both", "tests": ["tests/test_rounding.py"]})
    code = f"{PRICES}\n\ndef half(price):\n    return price / 2\n"
    project.change(files={"src/prices.py": code, "tests/test_rounding.py": test}, claims=claims)
    answer = project.cl("prove", "round")
    assert (answer.claim("half")["on_base"], answer.claim("half")["weaker"]) == ("red", None)
    assert "does not load" in answer.claim("nothing")["weaker"]
    assert answer.claim("both")["note"] == "red on the base: test_half; not red there: test_nothing"


def test_a_name_that_the_base_has_elsewhere_is_not_new(project):
    tax = "class Tax:\n    def total(self):\n        return 1\n"
    test = "from prices import total\nfrom tax import Tax\n\n\ndef test_rounds():\n    assert total([1]) == 1\n"
    project.change(files={"src/tax.py": tax, "tests/test_rounding.py": test})
    assert "does not load" in project.cl("prove", "round").claim()["weaker"]


def test_a_variable_of_the_test_and_a_method_of_any_text_are_not_new_names():
    text = "def test_a():\n    half = old()\n    assert half.split()\ndef test_b(): assert split(old().half)"
    assert new_names.used("t.py", text, {"half", "split"}).keys() == {"test_b"}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("t.py", "from tax import rate as r\ndef ask(): return r()\ndef test_a(): ask()\ndef test_b(): 'half'  # r"),
        ("t.py", "class T:\n  def setUp(self): self.x = half()\n  def test_a(self): 1\ndef test_b(): pass"),
        ("t.js", "import rate from '../tax.js'\ntest('test_a', () => rate())\ntest('test_b', () => 'half')"),
        ("t_test.go", "func test_a(t *testing.T) {\n\thalf()\n}\nfunc test_b(t *testing.T) {\n\t// half\n}\n"),
    ],
)
def test_a_new_name_is_followed_through_imports_and_helpers(path, text):
    names = new_names.added({"a.py": "def old(): ..."}, {"a.py": "def old(): ...\ndef half(): ...", "tax.py": ""})
    assert {"test_a", "test_b"} & new_names.used(path, text, names).keys() == {"test_a"}


def table(*prices):
    mark = f"@pytest.mark.parametrize('prices', {[[price] for price in prices]})"
    return f"import pytest\nfrom prices import total\n\n\n{mark}\ndef test_table(prices):\n    assert total(prices)\n"


@pytest.mark.parametrize(("left", "blockers"), [((1, 2), set()), ((1, 1), {"test-removed"})])
def test_a_row_may_go_only_if_it_repeats_another(empty, left, blockers):
    project = empty.start(files={"tests/test_table.py": table(1, 2, 1)})
    project.change(files={"tests/test_table.py": table(*left)}, claims=[KEPT])
    answer = project.cl("prove", "round", expect=len(blockers))
    assert answer.blockers == blockers
    assert ("test_table still runs, but has lost a row" in answer.out) == bool(blockers)


def test_rows_are_read_in_javascript():
    old = "test.each([[1], [2], [1]])('adds %d up', (n) => {})"
    assert rows.only_lost_repeats("a.js", old, old.replace(", [1]]", "]")) == [(r"adds\ .*\ up", 3, 2)]
    assert rows.only_lost_repeats("a.js", old, old.replace(" [2],", "")) == []


@pytest.mark.parametrize(
    ("path", "suite"),
    [
        ("t.py", "class TestNAME:\n    @pytest.mark.parametrize('n', ROWS)\n    def test_it(self, n): ...\n"),
        ("t.js", "describe('NAME', () => { test.each(ROWS)('adds', (n) => {}) })\n"),
    ],
)
def test_a_row_of_a_namesake_is_no_repeat(path, suite):
    def file(*tables):
        return "".join(suite.replace("NAME", f"N{n}").replace("ROWS", str(table)) for n, table in enumerate(tables))

    assert rows.only_lost_repeats(path, file([1, 2], [1, 2]), file([1], [1, 2])) == []
    assert rows.only_lost_repeats(path, file([1, 1], [1, 2]), file([1], [1, 2])) != []


def test_a_dropped_repeat_does_not_excuse_the_loss_of_other_runs(empty):
    def crossed(*prices):
        text = table(*prices).replace("import total", "import RATES, total").replace("(prices):", "(prices, rate):")
        return text.replace("\n@", "\n@pytest.mark.parametrize('rate', RATES)\n@")

    project = empty.start(files={"tests/test_table.py": crossed(1, 2, 1), "src/prices.py": f"{PRICES}RATES = [7, 9]\n"})
    files = {"tests/test_table.py": crossed(1, 2), "src/prices.py": f"{PRICES}RATES = [7]\n"}
    project.change(files=files, claims=[KEPT])
    assert project.cl("prove", "round", expect=1).blockers == {"test-removed"}


SKIPPED = "\n\n@pytest.mark.skip\ndef test_{}():\n    assert total([1]) == 2\n"


def test_a_claim_on_a_file_excuses_only_what_was_skipped_before(empty):
    old = f"import pytest\n{OLD_TESTS}{SKIPPED.format('some_day')}"
    project = empty.start(files={"tests/test_prices.py": old})
    on_file = CLAIM | {"tests": ["tests/test_prices.py"]}
    claims = [on_file, CLAIM | {"id": "named", "tests": ["test_rounds", "test_some_day"]}]
    claims.append(CLAIM | {"id": "added", "tests": ["tests/test_more.py"]})
    more = f"import pytest\n{NEW_TEST.replace('rounds', 'more')}{SKIPPED.format('later')}"
    files = {"src/prices.py": ROUNDED, "tests/test_prices.py": old + NEW_TEST, "tests/test_more.py": more}
    project.change(files=files, claims=claims)
    answer = project.cl("prove", "round", expect=1)
    assert [claim["status"] for claim in answer["claims"]] == ["pass", "inconclusive", "inconclusive"]


def test_added_tests_that_are_skipped_or_never_collected_are_shown(empty):
    project = empty.start({"unit": empty.unit_check})
    idle = {"tests/test_later.py": "import pytest\n" + SKIPPED.format("later"), "tests/more.py": GUARD}
    project.change(files=FIX | idle)
    message = project.cl("prove", "round").finding("test-never-runs")["message"]
    assert [name in message for name in ("test_later", "test_nothing", "test_rounds")] == [True, True, False]


PYPROJECT = '[project]\nname = "shop"\nversion = "1"\ndependencies = ["a", "b"]\n'


@pytest.mark.parametrize(("edit", "risk"), [(('"1"', '"2"'), "low"), (('"b"', '"b>1"'), "medium")])
def test_a_manifest_raises_the_risk_only_for_its_dependencies(empty, edit, risk):
    project = empty.start(files={"pyproject.toml": PYPROJECT})
    project.note(files={"pyproject.toml": PYPROJECT.replace(*edit)})
    assert project.cl("status", "note")["risk"] == risk


def test_a_manifest_in_the_folder_of_ci_is_still_ci(empty):
    project = empty.start(files={"ci/package.json": '{"scripts": {"deploy": "a"}}'})
    project.note(files={"ci/package.json": '{"scripts": {"deploy": "b"}}'})
    assert project.cl("status", "note")["risk"] == "high"


def test_the_order_of_indexes_counts_and_that_of_packages_does_not():
    def of(text, *names):
        return dependencies.of("pyproject.toml", text.format(*names).encode())

    indexes, packages = '[[tool.poetry.source]]\nname = "{}"\n' * 2, '[project]\ndependencies = ["{}", "{}"]\n'
    assert of(indexes, "a", "b") != of(indexes, "b", "a")
    assert of(packages, "a", "b") == of(packages, "b", "a")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pyproject.toml", '[tool.ruff]\nx = "OWN"\n[tool.poetry.group.dev.dependencies]\na = "DEP"\n'),
        ("package.json", '{"version": "OWN", "scripts": {"test": "OWN"}, "devDependencies": {"a": "DEP"}}'),
        ("package.json", '{"name": "OWN", "scripts": {"postinstall": "DEP"}}'),
        ("package.json", '{"scripts": {"prepare": "npm run build", "build": "DEP", "lint:deps": "OWN"}}'),
        ("package.json", '{"name": "OWN", "patchedDependencies": {"a": "DEP"}}'),
        ("pyproject.toml", '[project]\nname = "OWN"\n[tool.hatch.build.hooks.custom]\ndependencies = ["DEP"]\n'),
        ("pyproject.toml", '[tool.tox]\nenv_list = ["OWN"]\n[tool.tox.env_run_base]\ndeps = ["DEP"]\n'),
        ("Cargo.toml", '[package]\nversion = "OWN"\n[features]\ndefault = ["dep:DEP"]\n'),
        ("composer.json", '{"name": "OWN", "scripts": {"post-install-cmd": "DEP"}}'),
        ("Gemfile", 'gem "a", "~> #{MAJOR}.DEP" # OWN\n'),
        ("setup.cfg", "[metadata]\nversion = OWN\n[easy_install]\nindex_url = DEP\n"),
        ("setup.py", "setup(version='OWN', cmdclass={'install': DEP})\n"),
        ("package-lock.json", '{"packages": {"": {"version": "OWN"}, "node_modules/a": {"version": "DEP"}}}'),
        ("Cargo.toml", '[package]\nversion = "OWN"\n[target.unix.dependencies]\na = "DEP"\n'),
        ("Cargo.lock", '[[package]]\nversion = "OWN"\n[[package]]\nversion = "DEP"\nsource = "registry"\n'),
        (
            "uv.lock",
            '[[package]]\nversion = "OWN"\nsource.editable = "."\n[[package]]\nversion = "DEP"\nsource.url = ""',
        ),
        ("setup.cfg", "[metadata]\nversion = OWN\n[options.extras_require]\ndev = DEP\n"),
        ("setup.py", "NEEDS = ['DEP']\nsetup(version='OWN', install_requires=NEEDS)\n"),
        ("requirements.txt", "# OWN\na==DEP  # OWN\n"),
        ("go.mod", "// OWN\nrequire a DEP\n"),
    ],
)
def test_each_manifest_is_read_however_it_is_saved(name, text):
    same = "\ufeff" + text.replace("OWN", "NEW").replace("\n", "\r\n")
    other = text.replace("DEP", "NEW")
    found = [dependencies.of(name, each.encode()) for each in (text, same, other)]
    assert found[0] == found[1] != found[2]


def test_a_manifest_that_does_not_parse_counts_whole():
    assert dependencies.of("package.json", b"{1") != dependencies.of("package.json", b"{2")


def test_an_old_test_is_rerun_in_company_if_the_new_code_keeps_state(empty):
    check = {"run": empty.pytest, "run_tests": empty.pytest + " {files}", "report": "junit"}
    last = "from prices import label\n\n\ndef test_last():\n    assert label(7) == '$7'\n"
    project = empty.start({"unit": check}, {"tests/test_z.py": last})
    leaking = ROUNDED.replace("    return f'${price}'", "    SEEN.append(price)\n    return f'${SEEN[0]}'")
    files = {"src/prices.py": f"SEEN = []\n{leaking}", "tests/test_z.py": last.replace(" == '$7'", "")}
    project.change(files=FIX | files)
    assert "test-weakened" in project.cl("prove", "round", expect=1).blockers


@pytest.mark.parametrize(("edit", "blockers"), [(('"b"', '"b>1"'), {"setup-outdated"}), (('"1"', '"2"'), set())])
def test_a_setup_that_spells_its_packages_out_cannot_prove_a_new_version_of_one(empty, edit, blockers):
    project = empty.start(files={"pyproject.toml": PYPROJECT}, setup={"run": "set -e\ntrue || pip install a b"})
    project.change(files={"pyproject.toml": PYPROJECT.replace(*edit)}, claims=[KEPT])
    assert project.cl("prove", "round", expect=len(blockers)).blockers == blockers
