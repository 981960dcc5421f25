import pytest

from changeloop.proof.reports import Unreadable

SUITE = """describe("names", () => {
  describe('say "hi"', () => {
    it("trims", () => {});
    it("fails #1", () => { throw new Error("too long\\x1b[31m"); });
    it.skip("later", () => {});
  });
  it("twin", () => { throw new Error("first"); });
  it("twin", () => {});
});
"""
TODO = 'it.todo("some day");'
FAILING = 'test/names.test.js::names::say "hi"::fails #1'
EXPECTED = {
    'test/names.test.js::names::say "hi"::trims': "pass",
    FAILING: "fail",
    'test/names.test.js::names::say "hi"::later': "skip",
    "test/names.test.js::names::twin": "fail",
    "test/names.test.js::names::twin[2]": "pass",
    "test/names.test.js::some day": "skip",
    "test/broken.test.js": "unloaded",
}


def project(suite, folder=""):
    files = {"package.json": "{}", "test/names.test.js": suite, "test/broken.test.js": 'require("./absent");'}
    return {folder + name: content for name, content in files.items()}


def assert_failure_is_placed(bench, kind, test_id=FAILING):
    line, message = bench.failure(kind, test_id)
    assert (line, message.removeprefix("Error: ")[:8]) == (4, "too long")


def test_vitest_in_a_subfolder(bench):
    bench.write(project(SUITE + TODO, "web/"))
    bench.run('cd web && vitest run --globals --reporter=junit --outputFile="$CL_REPORT"', needs="vitest")
    assert bench.outcomes("junit") == {f"web/{test_id}": outcome for test_id, outcome in EXPECTED.items()}
    assert_failure_is_placed(bench, "junit", f"web/{FAILING}")


def test_jest(bench):
    hook = 'it("runs", () => {}); afterAll(() => { throw new Error("late"); });'
    bench.write(project(SUITE + TODO + 'it.failing("bug", () => { throw 1; });') | {"test/hook.test.js": hook})
    bench.run('jest --runInBand --json --outputFile="$CL_REPORT"')
    assert bench.outcomes("jest") == EXPECTED | {
        "test/names.test.js::bug": "skip",
        "test/hook.test.js::runs": "pass",
        "test/hook.test.js": "fail",
    }
    assert_failure_is_placed(bench, "jest")
    assert bench.failure("jest", "test/broken.test.js")[1].startswith("Cannot find module './absent'")


def test_jest_junit(bench):
    bench.write(project(SUITE))
    options = "JEST_JUNIT_ADD_FILE_ATTRIBUTE=true JEST_JUNIT_REPORT_TEST_SUITE_ERRORS=true"
    bench.run(
        f'{options} JEST_JUNIT_OUTPUT_FILE="$CL_REPORT" jest -i --reporters="$NODE_PATH/jest-junit"', needs="jest"
    )
    outcomes = bench.outcomes("junit")
    assert outcomes['test/names.test.js::names say "hi" trims'] == "pass"
    assert outcomes["test/broken.test.js"] == "unloaded"
    assert_failure_is_placed(bench, "junit", 'test/names.test.js::names say "hi" fails #1')


@pytest.mark.parametrize(("kind", "destination"), [("junit", '"$CL_REPORT"'), ("tap", "stdout")])
def test_node(bench, kind, destination):
    todo = 'it("some day", { todo: true }, () => { throw new Error("not yet"); });'
    bench.write(project('const { describe, it } = require("node:test");' + SUITE + todo))
    bench.run(f"node --test --test-reporter={kind} --test-reporter-destination={destination}")
    assert bench.outcomes(kind) == EXPECTED
    assert_failure_is_placed(bench, kind)


def test_mocha(bench):
    bench.write({"test/names.test.js": SUITE, "names.py": ""})
    bench.run('mocha --reporter xunit --reporter-option output="$CL_REPORT"')
    assert bench.outcomes("junit")["test/names.test.js::names::twin"] == "fail"
    assert_failure_is_placed(bench, "junit", 'test/names.test.js::names say "hi"::fails #1')


def test_tape_gives_one_result_for_a_tests_assertions(bench):
    suite = """
        const test = require("tape");
        test("trims", (t) => { t.ok(1); t.ok(1); t.end(); });
        test("pads", (t) => { t.equal(1, 2, "width"); t.ok(1); t.end(); });
    """
    bench.write({"test/names.js": suite})
    bench.run("tape test/names.js")
    assert bench.outcomes("tap") == {"test/names.js::trims": "pass", "test/names.js::pads": "fail"}
    assert bench.failure("tap", "test/names.js::pads") == (3, "width expected: 2 actual:   1")

    bench.cut_log_at("not ok")
    with pytest.raises(Unreadable, match="cut short"):
        bench.read("tap")


def test_tape_dies_at_the_first_error(bench):
    suite = """
        const test = require("tape");
        test("trims", (t) => { t.ok(1); t.end(); });
        test("pads", (t) => { t.ok(1); absent(); });
    """
    bench.write({"test/names.js": suite, "test/broken.js": 'require("./absent");'})
    bench.run("tape test/names.js")
    assert bench.outcomes("tap") == {"test/names.js::trims": "pass", "test/names.js::pads": "fail"}
    assert bench.failure("tap", "test/names.js::pads") == (3, "ReferenceError: absent is not defined")

    bench.run("tape test/*.js")
    assert bench.outcomes("tap") == {"test/broken.js": "unloaded"}


@pytest.mark.parametrize("command", ["jest --runInBand --json", "vitest run --globals --retry=1 --reporter=json"])
def test_a_pass_on_the_second_try(bench, command):
    suite = """
        if (typeof jest !== "undefined") jest.retryTimes(1);
        let tries = 0;
        it("flaky", () => { if (!tries++) throw new Error("not yet"); });
        it("steady", () => {});
    """
    bench.write({"package.json": "{}", "names.test.js": suite})
    bench.run(f'{command} --outputFile="$CL_REPORT"')
    assert [(test.outcome, test.retried) for test in bench.read("jest").tests] == [("pass", True), ("pass", False)]
