"""Gradle needs a network to fetch JUnit, so these reports are written out in the shape that Gradle 9 gives them."""

import pytest

FILE = "src/test/java/shop/NamesTest.java"
FAILURE = '<failure message="too long"/>'


def read(bench, *cases):
    bench.write({FILE: "class NamesTest { void trims() {} void pads(String name) {} }"})
    rows = "".join(f'<testcase name="{name}" classname="shop.NamesTest">{body}</testcase>' for name, body in cases)
    failures = sum(bool(body) for _, body in cases)
    bench.report.write_text(f'<testsuite name="shop.NamesTest" failures="{failures}">{rows}</testsuite>')
    return bench.read("junit").tests


def test_parameter_cases_keep_their_function_when_their_index_changes(bench):
    names = ["[1] ann", "[12] [a, b]", "[1] ann", "pads(String) [1] ann", "pads[0](ann)", "pads(String)[3]"]
    assert [(test.name, test.function) for test in read(bench, *((name, "") for name in names))] == [
        ("ann[1]", "ann"),
        ("(a, b)[12]", "(a, b)"),
        ("ann[1][2]", "ann"),
        ("pads[1: ann]", "pads"),
        ("pads[0: ann]", "pads"),
        ("pads[3]", "pads"),
    ]


@pytest.mark.parametrize("attempt", ["flakyFailure", "flakyError", "rerunFailure"])
def test_merged_reruns(bench, attempt):
    tests = read(bench, ("trims()", f"<{attempt}/>"), ("sums()", f"{FAILURE}<rerunFailure/>"), ("adds()", ""))
    assert [(test.outcome, test.retried) for test in tests] == [("pass", True), ("fail", False), ("pass", False)]


def test_a_retry_that_passed_explains_a_counted_failure(bench):
    assert [test.retried for test in read(bench, ("trims()", "<flakyFailure/>"))] == [True]


@pytest.mark.parametrize("name", ["trims()", "trims"])
def test_a_method_that_is_listed_again_after_failing_was_retried(bench, name):
    [test] = read(bench, (name, FAILURE), (name, FAILURE), (name, ""))
    assert (test.outcome, test.retried) == ("pass", True)
    [test] = read(bench, (name, FAILURE), (name, FAILURE))
    assert (test.outcome, test.retried) == ("fail", False)


@pytest.mark.parametrize("name", ["[1] ann", "pads", "pads(String)", "drops spaces"])
def test_a_namesake_that_passes_hides_no_failure(bench, name):
    assert [test.outcome for test in read(bench, (name, FAILURE), (name, ""))] == ["fail", "pass"]
