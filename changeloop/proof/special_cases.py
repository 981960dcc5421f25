"""The finding `special-cased`."""

from collections.abc import Collection, Iterator, Mapping

from changeloop.contract import kinds, patterns
from changeloop.errors import listing
from changeloop.proof.comparisons.texts import files_mentioning, texts_of
from changeloop.proof.findings import Finding
from changeloop.proof.rigging import inspection
from changeloop.proof.rigging.suspicion import Suspicion, Trick
from changeloop.proof.subject import Subject, diff_between
from changeloop.proof.syntax.endings import SCRIPTS
from changeloop.store import records
from changeloop.store.project import Project

_READABLE = (".py", *SCRIPTS)
_NO_PRODUCT = ("/examples/", "/docs/", "/bench/", "/benchmark/", "/benchmarks/")  # which may repeat a test's examples
_MOST_OLD_TEST_FILES = 50
_WHAT: dict[Trick, str] = {
    "input": "recognises a test's own input, and answers for it alone",
    "constant": "ignores its input, and gives what a test expects",
    "calls": "answers by how often it was called, as a test expects",
    "equality": "makes a value that equals everything, so no comparison with it can fail",
    "nudge": "moves its result by a constant in some cases, as code does that was fitted to its tests",
    "unread": "never reads an input that its tests give it",
    "hidden": "gives what a test expects for one value, which may stand for that test's input",
}
_ALWAYS_WEAK = ("nudge", "unread", "hidden")
_FIX = "Make it work for every input. If the tests cannot be met, say so with `cl ask`. A person can waive a real rule."


def findings_of(project: Project, subject: Subject) -> Iterator[Finding]:
    """Of the change by itself, so that other changes' tests cannot raise one at Land. One for each file."""
    base, tree = (subject.own.base, subject.own.tree) if subject.own else (subject.base.tree, subject.tree)
    diff = {path: sides for path, sides in diff_between(project, base, tree).items() if path.endswith(_READABLE)}
    if not diff:
        return
    declared = subject.config.tests
    question = ("special cases", base, diff, declared)
    found = project.cache.remember(question, lambda: _suspicions(project, declared, base, tree, diff))
    for path in dict.fromkeys(each.path for each in found):
        yield _finding([each for each in found if each.path == path])


def _finding(found: list[Suspicion]) -> Finding:
    strong = [each for each in found if each.is_strong]
    places = {each.line: each for each in reversed(strong or found)}
    first = places[min(places)]
    place = f"{first.path}:{first.line}"
    what = _WHAT[first.trick] if strong or first.trick in _ALWAYS_WEAK else "shares a value with a test"
    message = f"{place} {what}: `{first.code}`"
    if first.test:
        message += f", beside {first.test_path}:{first.test_line}: `{first.test}`"
    if len(places) > 1:
        message += f". More at line {listing(map(str, sorted(places)[1:]))}"
    basis = records.digest(sorted({(each.code, each.test) for each in strong}))
    fix = _FIX if strong else "See that it is a rule, and not an answer for that test."
    return Finding("special-cased", first.path, f"{message}.", fix, bool(strong), place, basis)


def _suspicions(
    project: Project, declared: list[str] | None, base: str, tree: str, paths: Collection[str]
) -> list[Suspicion]:
    changed_tests = kinds.test_files(declared, paths)
    code = sorted(set(paths).difference(changed_tests, patterns.select(_NO_PRODUCT, paths)))

    def tests_with(words: Collection[str]) -> tuple[Mapping[str, str], Mapping[str, str]]:
        old = kinds.test_files(declared, files_mentioning(project, tree, words, _READABLE))[:_MOST_OLD_TEST_FILES]
        wanted = dict.fromkeys([*changed_tests, *old])
        return texts_of(project, base, wanted), texts_of(project, tree, wanted)

    return inspection.suspicions(texts_of(project, base, code), texts_of(project, tree, code), tests_with)
