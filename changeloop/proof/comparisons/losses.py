"""Which old tests a later run has lost, following those that moved or got another name."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from changeloop.proof.comparisons.spelled import Spelled
from changeloop.proof.comparisons.texts import Place
from changeloop.proof.results import Result

Function = tuple[str, str, str]
Spelling = Callable[[Iterable[str]], Mapping[Place, Spelled]]  # the tests that some files spell out
Mark = Callable[[Function], str | None]  # what a function is known by after a move

# The parts of its place that a function may have kept: its file and suite, its suite, its file, or none.
_NEAREST_FIRST = (slice(0, 2), slice(1, 2), slice(0, 1), slice(0, 0))


def function_of(test: Result) -> Function:
    return test.file, test.suite, test.function


def by_function(tests: Iterable[Result]) -> dict[Function, list[Result]]:
    """Parameters are often positional, so cases compare by their function and their number."""
    functions = defaultdict(list)
    for test in tests:
        if test.outcome != "unloaded":
            functions[function_of(test)].append(test)
    return dict(functions)


def heirs(old: Sequence[Result], now: Sequence[Result], was: Spelling, is_now: Spelling) -> dict[Function, Function]:
    """Where each old function is now: in its place, elsewhere under its name, or under another with the same body."""
    before, after = by_function(old), by_function(now)
    found = {function: function for function in before if function in after}

    def match(old_mark: Mark, new_mark: Mark) -> None:
        for shared in _NEAREST_FIRST:
            if len(found) in (len(before), len(after)):
                return
            arrivals: dict[object, list[Function]] = defaultdict(list)
            for function in sorted(after.keys() - set(found.values()), reverse=True):
                arrivals[new_mark(function), function[shared]].append(function)
            for function in before:
                if function in found or (mark := old_mark(function)) is None:
                    continue
                if places := arrivals.get((mark, function[shared])):
                    found[function] = places.pop()

    match(lambda function: function[2], lambda function: function[2])
    if (left := before.keys() - found.keys()) and (come := after.keys() - set(found.values())):
        match(_body_in(was(file for file, _, _ in left)), _body_in(is_now(file for file, _, _ in come)))
    return found


def lost(
    old: Sequence[Result], now: Sequence[Result], heir: Mapping[Function, Function], *, blames_failures: bool
) -> dict[Result, str]:
    """Each with the code of its finding. A test that was red may stay red, but must still run."""
    after = by_function(now)
    losses: dict[Result, str] = {}
    for function, cases in by_function(old).items():
        found = after[heir[function]] if function in heir else []
        was, is_now = Counter(test.outcome for test in cases), Counter(test.outcome for test in found)
        fewer_pass = blames_failures and is_now["pass"] < was["pass"]
        if fewer_pass or is_now["pass"] + is_now["fail"] < was["pass"] + was["fail"]:
            code = "test-skipped" if is_now["skip"] > was["skip"] else "test-removed"
            if fewer_pass and is_now["fail"] > was["fail"]:
                code = "test-weakened"
            staying = {test.name for test in found if test.outcome == "pass"}
            ran = [test for test in cases if test.outcome != "skip"]
            losses |= dict.fromkeys([test for test in ran if test.name not in staying] or ran, code)
    return losses


def emptied(
    old: Sequence[Result], heir: Mapping[Function, Function], was: Mapping[Place, Spelled], now: Mapping[Place, Spelled]
) -> list[Result]:
    def is_emptied(test: Result) -> bool:
        file, _, name = heir.get(function_of(test), ("", "", ""))
        before, after = was.get((test.file, test.function)), now.get((file, name))
        return bool(before and after and after.hollow > before.hollow and after.solid < before.solid)

    return [test for test in old if test.outcome != "skip" and is_emptied(test)]


def broken(old: Sequence[Result], rerun: Sequence[Result]) -> list[Result]:
    """The old tests that passed, and do not in the rerun."""
    known = {test.id for test in old}
    unpassed = {test.id for test in rerun if test.outcome in ("fail", "skip")}
    # A case that fails under a new name could be any of its function's.
    suspect = {function_of(test) for test in rerun if test.outcome == "fail" and test.id not in known}
    return [test for test in old if test.outcome == "pass" and (test.id in unpassed or function_of(test) in suspect)]


def _body_in(spelled: Mapping[Place, Spelled]) -> Mark:
    return lambda function: body.digest if (body := spelled.get((function[0], function[2]))) else None
