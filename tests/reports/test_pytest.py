import pytest

from changeloop.proof.reports import Unreadable

PYTEST = 'pytest -q --continue-on-collection-errors --junitxml="$CL_REPORT"'
TEST = "def test_trims(): pass"


@pytest.mark.parametrize("family", ["xunit2", "xunit1"])
def test_every_outcome(bench, family):
    bench.write(
        {
            "tests/v1.2/test_names.py": """
                import pytest

                def test_fails():
                    assert " a".upper() == "A"

                @pytest.fixture
                def leaky():
                    yield
                    raise OSError

                def test_fails_twice(leaky): assert 0
                def test_fails_in_teardown(leaky): pass

                @pytest.mark.xfail
                def test_known_bug(): assert 0

                class TestTrim:
                    class TestInner:
                        @pytest.mark.parametrize("text", ["a::b.js", "*"])
                        def test_keeps(self, text): pass
            """,
            "tests/test_broken.py": "\n# comment\nimport absent",
            "tests/test_optional.py": "import pytest; pytest.importorskip('absent')",
            "tests/db/conftest.py": "import absent",
            "tests/db/test_rows.py": TEST,
        }
    )
    bench.run(f"{PYTEST} -o junit_family={family}")
    assert bench.outcomes("junit") == {
        "tests/v1.2/test_names.py::test_fails": "fail",
        "tests/v1.2/test_names.py::test_fails_twice": "fail",
        "tests/v1.2/test_names.py::test_fails_in_teardown": "fail",
        "tests/v1.2/test_names.py::test_known_bug": "skip",
        "tests/v1.2/test_names.py::TestTrim::TestInner::test_keeps[a::b.js]": "pass",
        "tests/v1.2/test_names.py::TestTrim::TestInner::test_keeps[*]": "pass",
        "tests/test_broken.py": "unloaded",
        "tests/test_optional.py": "skip",
        "tests/db/test_rows.py": "unloaded",
    }
    line, message = bench.failure("junit", "tests/v1.2/test_names.py::test_fails")
    assert line == 4
    assert message.startswith("AssertionError: assert ' A' == 'A'")
    assert bench.failure("junit", "tests/test_broken.py") == (2, "ModuleNotFoundError: No module named 'absent'")


@pytest.mark.parametrize(
    "command", [f"cd api && {PYTEST}", f"{PYTEST} --rootdir=api/tests api", f"{PYTEST} --rootdir=.. api"]
)
def test_ids_start_at_the_repository_wherever_pytest_stands(bench, command):
    bench.write({"api/tests/test_names.py": TEST, "tests/test_names.py": "def test_other(): pass"})
    bench.run(command, needs="pytest")
    assert bench.outcomes("junit") == {"api/tests/test_names.py::test_trims": "pass"}


def test_a_run_that_exits_early_with_success_decides_nothing(bench):
    bench.write({"test_names.py": f"import pytest\n{TEST}\ndef test_leaves(): pytest.exit('bye', returncode=0)"})
    bench.run(PYTEST)
    with pytest.raises(Unreadable, match="interrupted"):
        bench.read("junit")


def test_a_test_named_after_its_module(bench):
    bench.write({"test_trims.py": TEST})
    bench.run(PYTEST)
    assert bench.outcomes("junit") == {"test_trims.py::test_trims": "pass"}


@pytest.mark.parametrize(("suite", "code"), [("pytest", ""), ("mine", "def test_flaky(): 1\ndef test_bad(): 1")])
def test_reruns_as_pytest_rerunfailures_writes_them(bench, suite, code):
    bench.write({"test_names.py": code})
    case = '<testcase classname="test_names" name="{}">{}</testcase>'.format
    cases = [case("test_flaky", ""), case("test_bad", ""), case("test_flaky", ""), case("test_bad", "<failure/>")]
    bench.report.write_text(f'<testsuites><testsuite name="{suite}">{"".join(cases)}</testsuite></testsuites>')
    assert [(test.name, test.outcome, test.retried) for test in bench.read("junit").tests] == [
        ("test_flaky", "pass", True),
        ("test_bad", "fail", False),
    ]


def test_cases_named_by_their_addresses_are_neither_new_nor_retried(bench):
    mark = "@pytest.mark.parametrize('cart', [object(), object()], ids=repr)"
    bench.write({"test_cart.py": f"import pytest\n{mark}\ndef test_sums(cart): pass"})
    bench.run(PYTEST)
    name = "test_sums[<object object at 0x…>]"
    assert [(test.name, test.retried) for test in bench.read("junit").tests] == [(name, False), (f"{name}[2]", False)]
