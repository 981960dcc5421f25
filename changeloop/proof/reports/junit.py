"""JUnit XML. Every runner spells a test's file, suite and name in its own way."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial

from changeloop.contract.patterns import select
from changeloop.proof.reports import Report, Run, junit_xml, names, retries, text, tidy
from changeloop.proof.reports.junit_xml import Case
from changeloop.proof.reports.sources import MODULE, SCRIPT, Mention, Sources, line_in
from changeloop.proof.results import Result

_PYTEST_COLLECTION = ("collection failure", "collection skipped")
_JEST_UNLOADED = "Test suite failed to run"
_JAVA_SIGNATURE = re.compile(r"^(\w+)[({][^)}]*[)}]")
# `trims(String) [1] ann` from JUnit 5, and `trims[0](ann)` from TestNG
_JAVA_CASE = re.compile(r"^(\w+)(?:\([^)]*\))? ?\[(\d+)\](?: (.+)|\((.*)\))$", re.DOTALL)
_GRADLE_CASE = re.compile(r"\[(\d+)\] (.+)", re.DOTALL)
_PHPUNIT_CASE = re.compile(r' with data set (?:#(\d+)|"(.*)")$', re.DOTALL)


def read(run: Run) -> Report:
    sources = Sources(run)
    cases = [case for at, report in enumerate(text.reports(run)) for case in junit_xml.parse(at, *report)]
    modules = cache(partial(_longest_module, sources))

    def mention_of(case: Case) -> Mention:
        if _has_dotted_name(case):
            return Mention(*modules(_dotted_name(case)), case.name.partition("[")[0])
        return Mention(sources.matches(_path(case)), _path(case), case.name.rpartition(" > ")[2])

    mentions = [mention_of(case) for case in cases]
    entries = []
    for case, mention, file in zip(cases, mentions, sources.choose(mentions), strict=True):
        entries += [(case, test) for test in _results(case, mention, file, sources)]
    durations: defaultdict[str, float] = defaultdict(float)
    for case, test in entries:
        durations[test.file] += case.seconds
    return tidy.report(run, retries.merged(entries, sources))._replace(durations=dict(durations))


def _results(case: Case, mention: Mention, file: str, sources: Sources) -> Iterator[Result]:
    if not _has_dotted_name(case):
        yield _titled_test(case, file or sources.relative(case.file), sources)
    elif case.message in _PYTEST_COLLECTION and not case.classname:
        yield from _uncollected(case, file if mention.spelling == sources.below_root(case.name) else "", sources)
    else:
        yield _named_test(case, file, mention.spelling, sources)


def _has_dotted_name(case: Case) -> bool:
    """As from pytest and Maven, and unlike the JavaScript runners."""
    if case.message in _PYTEST_COLLECTION:
        return True
    if case.runner == "node" or SCRIPT.search(case.classname) or (case.file and not MODULE.search(case.file)):
        return False
    return " " not in case.classname or case.classname not in (case.name, _JEST_UNLOADED)  # else jest-junit


def _dotted_name(case: Case) -> str:
    return (case.classname or case.name).replace("$", ".")


def _path(case: Case) -> str:
    """A file that does not load appears as a test named after it. Only vitest has a path for a class name."""
    path = case.name if case.runner == "node" or case.classname == _JEST_UNLOADED else case.classname
    return case.file or (path if SCRIPT.search(path) else "")


def _longest_module(sources: Sources, dotted: str) -> tuple[list[str], str]:
    name = sources.below_root(dotted)
    while name and not sources.modules(name):
        name = name.rpartition(".")[0]
    return sources.modules(name) if name else [], name


def _named_test(case: Case, file: str, module: str, sources: Sources) -> Result:
    if not file:
        file = sources.locate(case.file) or sources.script_with([case.name])  # older Mochas name no file
        if case.runner == "pytest":
            return _result(case, file, case.classname, case.name)
        return _result(case, file, case.classname, _java_name(case.name))
    classes = sources.below_root(_dotted_name(case)).removeprefix(module).split(".")[1:] if case.classname else []
    if file.endswith(".py") or not MODULE.search(file):
        return _result(case, file, "::".join(classes), case.name)
    suite = "::".join([module.rpartition(".")[2], *classes])
    return _result(case, file, suite, _java_name(case.name, without_signature=True))


def _java_name(name: str, *, without_signature: bool = False) -> str:
    """With the parameters in square brackets, where an inserted case changes nothing else."""
    if case := _GRADLE_CASE.fullmatch(name):
        # Its method is not told, so its arguments stand for it.
        return f"{case[2].replace('[', '(').replace(']', ')')}[{case[1]}]"
    name = _JAVA_CASE.sub(r"\1[\2: \3\4]", name)
    if without_signature:
        return _JAVA_SIGNATURE.sub(r"\1", name)
    return name


def _uncollected(case: Case, file: str, sources: Sources) -> Iterator[Result]:
    """pytest names the module that it could not import, or the folder whose conftest.py it could not."""
    cause = re.findall(r"^E +(.*)", case.trace, re.MULTILINE)[-1:] or [case.trace or case.message]
    result = Result("", "", "", "skip" if case.outcome == "skip" else "unloaded", cause[0])
    files = [file] if file else _test_modules_in(sources.below_root(case.name), sources)
    for path in files:
        yield result._replace(file=path, line=line_in(path, case.trace))
    if not files:
        yield result._replace(name=case.name)


def _test_modules_in(dotted_folder: str, sources: Sources) -> list[str]:
    conftests = sources.modules(f"{dotted_folder}.conftest") or sources.modules(f"{dotted_folder}.__init__")
    folders = [path.rpartition("/")[0] for path in conftests[:1]]
    inside = [path for path in sorted(sources.files) for folder in folders if path.startswith(f"{folder}/")]
    return select(("test_*.py", "*_test.py"), inside)


def _titled_test(case: Case, file: str, sources: Sources) -> Result:
    if SCRIPT.search(case.name) and file in sources.matches(case.name):
        outcome = "unloaded" if case.outcome == "fail" else case.outcome
        return _result(case, file, "", "")._replace(name="", outcome=outcome)
    if case.runner == "node":
        titles = [title.replace("&quot;", '"') for title in (*case.suites, case.name)]  # Node escapes quotes twice
        file = file or sources.script_with(titles)
    elif case.classname == case.name:
        titles = [case.name.strip()]
    elif SCRIPT.search(case.classname) and not case.file:
        file, titles = file or case.classname, case.name.split(" > ")
    else:
        titles = [case.classname, case.name]
    return _result(case, file, "::".join(titles[:-1]), titles[-1])


def _result(case: Case, file: str, suite: str, name: str) -> Result:
    name = _PHPUNIT_CASE.sub(r"[\1\2]", name) if name.strip() else names.UNTITLED
    return Result(file, suite, name, case.outcome, case.message, line_in(file, case.trace), case.retried)
