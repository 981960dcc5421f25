"""The events of `go test -json`."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from changeloop.proof.reports import Report, Run, Unreadable, text, tidy
from changeloop.proof.reports.sources import Sources, line_in
from changeloop.proof.results import Outcome, Result

_ENDINGS: dict[str, Outcome] = {"pass": "pass", "fail": "fail", "skip": "skip"}
_FRAMING = re.compile(r"\s*(=== |--- |# |FAIL\b|PASS$|ok\s|exit status )")
_BUILD_FAILED = re.compile(r"FAIL\s+(\S+) \[(?:build|setup) failed\]")
_FUNCTION = re.compile(r"^func ((?:Test|Example|Fuzz|Benchmark)\w*)\(", re.MULTILINE)


class _Package:
    def __init__(self) -> None:
        self.outcome: Outcome | None = None
        self.tests: dict[str, Outcome | None] = {}
        self.output: dict[str, str] = defaultdict(str)  # by test; the package's own is under ""

    def record(self, event: dict[str, str]) -> None:
        test, ending = event.get("Test", ""), _ENDINGS.get(event["Action"])
        if not _FRAMING.match(event.get("Output", "")):
            self.output[test] += event.get("Output", "")
        if not test and self.outcome != "fail":
            self.outcome = ending or self.outcome
        elif test and (ending or event["Action"] == "run") and self.tests.get(test) != "fail":  # `-count` repeats it
            self.tests[test] = ending


def read(run: Run) -> Report:
    with text.expecting("the output", "that of `go test -json`"):
        packages = _packages(text.log_lines(run))
    if not packages:
        raise Unreadable("the output contains no events of `go test -json`")
    sources = Sources(run)
    test_files = _test_files_by_package(sources)
    tests = [test for name in sorted(packages) for test in _results(name, packages[name], test_files[name], sources)]
    return tidy.report(run, tests)


def _packages(lines: list[str]) -> dict[str, _Package]:
    packages: dict[str, _Package] = defaultdict(_Package)
    builds: dict[str, _Package] = defaultdict(_Package)
    for line in lines:
        if failed := _BUILD_FAILED.match(line):  # plain text before Go 1.24
            packages[failed[1]].outcome = "fail"
        elif line.startswith(('{"Time"', '{"Action"', '{"ImportPath"')):
            event = json.loads(line)
            package = builds[event["ImportPath"]] if "ImportPath" in event else packages[event.get("Package", "")]
            package.record(event)
            if "FailedBuild" in event:
                package.output[""] += builds[event["FailedBuild"]].output[""]
    return packages


def _test_files_by_package(sources: Sources) -> dict[str, list[str]]:
    modules = {}
    for manifest in sources.matches("go.mod"):
        if declared := re.search(r'^module\s+"?([^\s"]+)', sources.text(manifest), re.MULTILINE):
            modules[manifest.removesuffix("go.mod")] = declared[1]
    packages = defaultdict(list)
    for file in sorted(file for file in sources.files if file.endswith("_test.go")):
        if (top := max(filter(file.startswith, modules), key=len, default=None)) is not None:
            packages[posixpath.dirname(f"{modules[top]}/{file.removeprefix(top)}")].append(file)
    return packages


def _results(name: str, package: _Package, files: list[str], sources: Sources) -> Iterator[Result]:
    if package.outcome is None:
        raise Unreadable(f"the output ends before the package {name} does")
    homes = {function: file for file in files for function in _FUNCTION.findall(sources.text(file))}
    unfinished: Outcome = "fail" if package.outcome == "fail" else "skip"  # a time-out or an exit cut it off
    for test, ending in package.tests.items():
        function, _, subtest = test.partition("/")
        file, outcome = homes.get(function, ""), ending or unfinished
        output = "" if outcome == "pass" else package.output[test]
        title = f"{function}[{subtest}]" if subtest else function
        yield Result(file, "" if file else name, title, outcome, output, line_in(file, output))
    if package.outcome == "fail" and not {"fail", None}.intersection(package.tests.values()):
        output = package.output[""] or "The package failed outside its tests."
        if package.tests or not files:
            yield Result("", "", name, "fail", output)
        else:
            yield from (Result(file, "", "", "unloaded", output, line_in(file, output)) for file in files)
