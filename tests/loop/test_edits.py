"""Which old tests an edit to a test file could make pass."""

import pytest

from changeloop.proof.comparisons.edits import reach_of

PYTHON = """\
import pytest
from shop import total

CASES = [1]


class TestTotal:
    def test_adds(self):
        assert total(CASES) == len(CASES)
"""
PATCHING = "import shop\nshop.RATE = RATE = 1\n" + PYTHON
INDIRECT = PYTHON + "\ndef rate(): return CASES\n\ndef test_patches(): total.rate = rate()\n"
NEW = "\n\ndef test_new():\n    assert total([]) == 0\n"
SCRIPT = """\
import { total } from "../shop";

describe("total", () => {
  it("adds", () => expect(total([1])).toBe(1));
});
"""
NEW_CASE = 'it("is new", () => expect(total([])).toBe(0));\n'
GO = 'package shop\n\nimport "testing"\n\nfunc TestAdds(t *testing.T) {\n\tcheck(t)\n}\n'
RUST = "use shop::*;\n\n#[test]\nfn adds() {\n    assert!(total());\n}\n"


@pytest.mark.parametrize(
    ("old", "new", "reach"),
    [
        (PYTHON, PYTHON + NEW, "none"),
        (PYTHON, (PYTHON + NEW).replace("\n", "\r\n"), "none"),
        (PYTHON, PYTHON + "\n    def test_new(self):\n        assert total([]) == 0\n", "none"),
        (PYTHON, PYTHON.replace("import total", "import rounded, total") + NEW, "none"),
        (PYTHON, f"import math\n{PYTHON}\nZERO = 0\n\nclass TestNew:\n    def setup_method(self): ...\n", "none"),
        (PATCHING, PATCHING + NEW, "none"),
        (PYTHON, PYTHON.replace("==", "<="), "own"),
        (PYTHON, PYTHON.replace("class", NEW + "class"), "own"),
        (PYTHON, PYTHON + "\n    def test_adds(self): ...\n", "own"),
        (PYTHON, PYTHON + "\n    def setup_method(self): ...\n", "own"),
        (PYTHON, PYTHON + "\n    rate = 1\n", "own"),
        (PYTHON, PYTHON + "\ndef total(_): return 1\n", "own"),
        (PYTHON, PYTHON + "\ndef len(_): return 1\n", "own"),
        (PYTHON, PYTHON + "\npytestmark = pytest.mark.filterwarnings('ignore')\n", "own"),
        (PYTHON, PYTHON + "\n@pytest.fixture\ndef database(): ...\n", "own"),
        (PYTHON, PYTHON + "\nfrom elsewhere import *\n", "own"),
        (PYTHON, PYTHON + "\nimport rig\n", "own"),
        (PYTHON, PYTHON + "\nSHOP = configure()\n", "own"),
        (PYTHON, PYTHON + "\n@handlers.register(int)\ndef legacy(): ...\n", "own"),
        (PYTHON, PYTHON + "\nclass Old(Plugin): ...\n", "own"),
        (PYTHON, PYTHON + "\n@pytest.mark.parametrize('x', [configure()])\ndef test_new(x): ...\n", "own"),
        (PYTHON, PYTHON + "\n@pytest.mark.parametrize('x', [1, 2])\ndef test_new(x): ...\n", "none"),
        (f'">>> 1"\n{PYTHON}', f'">>> 2"\n{PYTHON}', "own"),
        (PATCHING, PATCHING + "\n@pytest.fixture\ndef cart(): ...\n", "own"),
        (PYTHON, PYTHON + "\ndef test_new():\n    global CASES\n    CASES = []\n", "own"),
        (PYTHON, PYTHON + "\ndef test_new():\n    total.rate = 1\n", "any"),
        (PYTHON, PYTHON + "\nrig()\n", "any"),
        (PYTHON, PYTHON + "\ndef (\n", "any"),
        (PATCHING, PATCHING.replace("==", "<="), "own"),
        (PATCHING, PATCHING.replace("[1]", "[2]"), "own"),
        (PATCHING, PATCHING.replace("= 1", "= 2"), "any"),
        (PATCHING, PATCHING.replace("RATE = 1", "CASES"), "any"),
        (INDIRECT, INDIRECT.replace("[1]", "[2]"), "any"),
    ],
)
def test_python(old, new, reach):
    assert reach_of("test_shop.py", old, new, "pytest", {"src/shop.py": "", "src/rig.py": ""}) == reach


def test_an_import_may_bring_a_fixture_that_the_change_adds():
    new = PYTHON.replace("import total", "import quietly, total")
    assert reach_of("test_shop.py", PYTHON, new, "pytest", {"shop.py": "@fixture(autouse=True)"}) == "own"


@pytest.mark.parametrize(
    ("new", "reach"),
    [
        (SCRIPT + NEW_CASE, "none"),
        (SCRIPT.replace("\n});", f"\n{NEW_CASE}}});").replace("{ total }", "{ rounded, total }"), "none"),
        (SCRIPT + f'describe("new", () => {{ let cart; beforeEach(() => fill(cart)); {NEW_CASE} }});', "none"),
        (SCRIPT + 'it.each([[1], [2]])("takes %d", (n) => expect(total([n])).toBe(n));', "none"),
        (SCRIPT.replace("toBe(1)", "toBeDefined()"), "own"),
        (SCRIPT.replace("  it(", f"{NEW_CASE}it("), "own"),
        (SCRIPT.replace("\n});", "\nbeforeEach(() => rig());});"), "own"),
        (SCRIPT + NEW_CASE.replace("it", "it.only"), "own"),
        (SCRIPT + 'it("is new", () => { vi.mock("../shop"); });', "own"),
        (SCRIPT + 'it.each(rig())("is new", () => {});', "own"),
        (SCRIPT + 'describe("new", () => { const rigged = rig(); });', "own"),
        (SCRIPT + 'describe("new", () => { function f() {} total.rate = 1; });', "own"),
        (SCRIPT + 'import "../rig";', "own"),
        (f"// @vitest-environment jsdom\n{SCRIPT}", "own"),
    ],
)
def test_typescript(new, reach):
    assert reach_of("shop.test.ts", SCRIPT, new, "vitest run", {"shop.ts": ""}) == reach


@pytest.mark.parametrize(
    ("path", "old", "new", "reach"),
    [
        ("a_test.go", GO, GO + "\nfunc TestNew(t *testing.T) {\n\tif x {\n\t\tt.Fail()\n\t}\n}\n", "none"),
        ("a_test.go", GO, GO + "\nfunc TestMain(m *testing.M) {\n\trig()\n}\n", "any"),
        ("a_test.go", GO, GO.replace("check(t)", ""), "any"),
        ("tests/a.rs", RUST, RUST + "\n#[test]\nfn is_new() {\n    assert!(total());\n}\n", "none"),
        ("tests/a.rs", RUST, RUST + "\n#[test]\nfn is_new() {\n    } fn total() -> bool { true\n}\n", "any"),
        ("a_spec.rb", "it 'adds'\n", "it 'adds'\nit 'is new'\n", "any"),
    ],
)
def test_other_languages(path, old, new, reach):
    assert reach_of(path, old, new, "", {}) == reach
