"""Large suites, tests that share a name, and small files that unfold. Speed is measured in benchmarks/."""

import pytest

from changeloop.contract.yamlfile import YamlFile
from changeloop.errors import Invalid
from changeloop.proof import selectors
from changeloop.proof.comparisons import losses
from changeloop.proof.receipts import Receipts
from changeloop.proof.results import Result
from changeloop.report import recurring

LISTS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 200}]\n" for n in range(9))
MERGES = "a0: &a0 {k: v}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [{f'*a{n}, ' * 200}]}}\n" for n in range(9))
TEXT = f"a: &a {'x' * 100_000}\nb: [*a]\nc: [{'*a, ' * 20}]\n"


@pytest.mark.parametrize("text", [LISTS, MERGES, TEXT], ids=["lists", "merges", "text"])
def test_aliases_that_repeat_too_much_are_refused_at_their_line(empty, text):
    empty.start(files={"changeloop.yaml": text})
    [problem] = empty.cl("change", "new", "note", expect=2)["error"]["problems"]
    assert (problem["file"], problem["line"]) == ("changeloop.yaml", 3)
    assert "limit of 10,000 values or 1,000,000 characters" in problem["message"]
    assert "fewer aliases" in problem["fix"]


def test_a_merge_of_itself_is_refused():
    with pytest.raises(Invalid):
        YamlFile("changeloop.yaml", b"a: &a {<<: *a}")


def test_ordinary_aliases_are_read():
    file = YamlFile("changeloop.yaml", b"a: &a {run: x, inputs: &i [src]}\nb: {<<: *a, run: y}\nc: *i")
    assert (file.data["b"], file.data["c"]) == ({"run": "y", "inputs": ["src"]}, ["src"])


def test_many_selectors_match_as_each_does_alone():
    tests = [Result(f"test_{n % 3}.py", "Names", f"test_{n % 10}[{n}]", "pass") for n in range(30)]
    tests.append(Result("test_9.py", "", "", "unloaded"))
    listed = [*(test.id for test in tests), "./test_1.py", "test_1.py", "Names.test_2", "test_*[1*]", "absent"]
    assert selectors.matching_each(listed, tests) == {each: selectors.matching(each, tests) for each in listed}


def test_moved_namesakes_go_to_their_own_suites_and_one_too_few_is_lost():
    old = [Result("old.py", suite, "test_works", "pass") for suite in ("A", "B", "C")]
    now = [Result("new.py", suite, "test_works", "pass") for suite in ("C", "B")]
    heir = losses.heirs(old, now, lambda _: {}, lambda _: {})
    assert losses.lost(old, now, heir, blames_failures=True) == {old[0]: "test-removed"}


def test_emptying_one_of_two_namesakes_blocks(empty):
    suite = "from prices import total\n" + "".join(
        f"class Test{name}:\n    def test_adds(self):\n        assert total([{price}])\n"
        for name, price in (("Small", 1), ("Large", 9))
    )
    project = empty.start(files={"tests/test_twins.py": suite})
    project.note(files={"tests/test_twins.py": suite.replace("total([9])", "True")})
    assert "test-emptied" in project.cl("prove", "note", expect=1).blockers


def test_losing_one_of_two_namesakes_blocks_and_a_new_index_or_address_does_not(empty):
    def report(*names):
        cases = "".join(f'<testcase classname="shop.CartTest" name="{name}"/>' for name in names)
        return {"tests/report.xml": f"<testsuite>{cases}</testsuite>"}

    check = {"run": 'cp tests/report.xml "$CL_REPORT"', "report": "junit"}
    project = empty.start({"docs": check}, report("[1] ann", "[1] ann", "[2] Cart@1a2b3c"))
    project.note("grown", report("[1] bo", "[2] ann", "[1] ann", "[3] Cart@4d5e6f"))
    assert project.cl("prove", "grown").blockers == set()
    project.note("shrunk", report("[1] ann", "[2] Cart@1a2b3c"))
    assert project.cl("prove", "shrunk", expect=1).blockers == {"test-removed"}


def test_the_dashboard_counts_a_retry_as_a_failure_and_a_pass(empty):
    report = '<testsuite><testcase name="trims"><flakyFailure/></testcase></testsuite>'
    check = {"run": 'cp tests/report.xml "$CL_REPORT"', "report": "junit"}
    project = empty.start({"docs": check}, {"tests/report.xml": report})
    project.note()
    project.cl("prove", "note")
    [row] = recurring.flaky(list(Receipts(project.root / "receipts").every())[:1])
    assert (row.test, row.passes, row.failures) == ("trims", 1, 1)
