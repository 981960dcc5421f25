"""The output of `cargo test`, which has no report format on stable Rust."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache, partial

from changeloop.proof.reports import Report, Run, Unreadable, cargo_targets, text, tidy
from changeloop.proof.reports.cargo_targets import Target
from changeloop.proof.reports.sources import Sources, line_in
from changeloop.proof.results import Outcome, Result

_HEADING = re.compile(
    r"^ +(?:Running (?:(unittests )?([^\s`].*\.rs) \((.*)\)|`((?s:.*?))`)|Doc-tests \S+)$", re.MULTILINE
)
_BINARY = re.compile(r"/([\w-]+)-[0-9a-f]{16}(?:\.exe)?(?:['\" ]|$)")
_FUNCTION = re.compile(r"\bfn (\w+)\(")
_INLINE_MODULE = re.compile(r"\bmod (\w+) \{")
_BATCH = re.compile(r"^running \d+ tests?$", re.MULTILINE)
_TEST = re.compile(r"test (\S+|\S.* - .*\(line \d+\))(?: - [a-z ]+)? \.\.\. ?(.*)")
_SUMMARY = re.compile(r"^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored;", re.MULTILINE)
_FAILED_NAMES = re.compile(r"^failures:\n((?:    .+\n)+)\n\Z", re.MULTILINE)
_CAPTURED = re.compile(r"^---- (.+) stdout ----\n", re.MULTILINE)
_DOCTEST = re.compile(r"(.+?) - (.*?) ?\(line (\d+)\)")
_CRASH = re.compile(r"error: (?:doc)?test failed, to rerun .*(?:\n\nCaused by:\n.*?(\([^()]*\))$)?", re.MULTILINE)
_COMPILE_ERROR = re.compile(r"^error(?:\[\w+\])?: (.*)\n +--> (.+):(\d+):\d+$", re.MULTILINE)
_NOT_COMPILED = re.compile(r'^error: (could not compile `[^`]+`(?: \(test "(.+)"\))?)', re.MULTILINE)


def read(run: Run) -> Report:
    sources = Sources(run)
    log = "\n".join(text.log_lines(run))
    headings = [heading for heading in _HEADING.finditer(log) if not heading[4] or _crate_run_by(heading[4])]
    starts = [*(heading.start() for heading in headings), len(log)]
    build = log[: starts[0]]
    tests = list(_not_compiled(build, sources))
    if _BATCH.search(build) or not (headings or tests):
        error = re.search(r"^error: (.*)", build, re.MULTILINE)
        if error and not _BATCH.search(build):
            raise Unreadable(f"cargo ran no tests: {error[1]}")
        raise Unreadable("the output names no tests, as with `--quiet`")
    crates = cache(partial(cargo_targets.by_crate, sources))
    package, done = "", set[str]()
    for heading, end in zip(headings, starts[1:], strict=True):
        is_unit, path, binary, command = heading.groups()
        output, target = log[heading.end() : end], ""
        if path:
            target = _target_file(path, binary if is_unit else "", package, output, sources)
            package = target.removesuffix(path)
        elif command:
            crate = _crate_run_by(command)
            candidates = crates().get(crate.replace("-", "_"), [Target(package, crate)])
            package, target = _likeliest(candidates, package, done, output, sources)
        done.add(target)
        tests += _target_results(target, output, sources)
    return tidy.report(run, tests)


def _crate_run_by(command: str) -> str:
    """`--verbose` shows every command: the compiler's and the build scripts' too."""
    binary = _BINARY.search(command)
    if not binary or " --crate-name " in command:
        return ""
    return binary[1]


def _likeliest(targets: list[Target], last_package: str, done: set[str], output: str, sources: Sources) -> Target:
    paths = [name.split("::") for name, _ in _TEST.findall(output)]

    def fit(target: Target) -> tuple[int, bool, bool]:
        homes = [(function, _module_file(target.file, modules, sources)[0]) for *modules, function in paths]
        matching = sum(function in sources.found(_FUNCTION, file) for function, file in homes)
        return matching, target.file not in done, target.package == last_package

    return max(targets, key=fit)


def _not_compiled(build: str, sources: Sources) -> Iterator[Result]:
    failures = _NOT_COMPILED.findall(build)
    errors = _COMPILE_ERROR.findall(build) if failures else []
    for message, path, line in errors:
        yield Result(sources.locate(path), "", "", "unloaded", message, int(line))
    for message, target in failures:
        files = sources.matches(f"tests/{target}.rs") or sources.matches(f"tests/{target}/main.rs")
        if len(files) == 1:
            yield Result(files[0], "", "", "unloaded", message)
        elif not errors:
            yield Result("", "", "build", "fail", message)


def _target_file(path: str, binary: str, last_package: str, output: str, sources: Sources) -> str:
    """Cargo gives a path within a package that it does not name. A package's unit tests run first."""
    crate = re.escape(posixpath.basename(binary).rpartition("-")[0]).replace("_", "[-_]")
    functions = {name.rpartition("::")[2] for name, _ in _TEST.findall(output)}

    def fit(file: str) -> tuple[bool, bool, bool]:
        package = file.removesuffix(path)
        named = re.search(rf"""^name *= *["']{crate}["']""", sources.text(f"{package}Cargo.toml"), re.MULTILINE)
        return bool(named), bool(functions & sources.found(_FUNCTION, file)), package == last_package

    return max(sources.matches(path), key=fit, default=path)


def _target_results(target: str, output: str, sources: Sources) -> Iterator[Result]:
    crash = _CRASH.search(output)
    tests = []
    for batch in _BATCH.split(output)[1:]:
        if not (crash or _SUMMARY.search(batch)):
            raise Unreadable(f"the output ends before the tests of {target or 'the documentation'} do")
        _, *captured = _CAPTURED.split(batch.rpartition("\nfailures:\n")[0])
        traces = dict(zip(captured[::2], captured[1::2], strict=True))
        tests += [_result(name, outcome, traces.get(name, ""), target, sources) for name, outcome in _outcomes(batch)]
    # Doctests finish in any order; their namesakes are numbered from the top of the file.
    yield from sorted(tests, key=lambda test: (test.file, test.suite, test.name, test.line or 0))
    if crash and not any(map(tidy.is_red, tests)):
        yield Result(target, "", "" if target else "doctests", "fail", f"The tests ended early {crash[1] or ''}")


def _outcomes(batch: str) -> list[tuple[str, Outcome]]:
    """What tests print can come between a name and its verdict, so the closing list and counts decide."""
    verdicts = dict(_TEST.findall(re.split(r"\n(?:failures|successes):\n", batch)[0]))
    summaries = list(_SUMMARY.finditer(batch))
    if not summaries:
        return [(name, _outcome(verdict, "pass" if verdict == "ok" else "fail")) for name, verdict in verdicts.items()]
    listed = _FAILED_NAMES.search(batch[: summaries[-1].start()])
    failed = [line.strip() for line in listed[1].splitlines()] if listed else []
    outcomes = {name: _outcome(verdict, "pass") for name, verdict in verdicts.items()}
    outcomes.update(dict.fromkeys(failed, "fail"))
    counts = Counter(outcomes.values())
    if [counts["pass"], counts["fail"], counts["skip"]] != [int(count) for count in summaries[-1].groups()]:
        raise Unreadable("the tests in the output do not add up to cargo's totals; use its default format")
    return list(outcomes.items())


def _outcome(verdict: str, if_run: Outcome) -> Outcome:
    return "skip" if verdict.startswith("ignored") else if_run


def _result(name: str, outcome: Outcome, trace: str, target: str, sources: Sources) -> Result:
    message = re.split(r" panicked at .*:\n", trace)[-1] if outcome == "fail" else ""
    if doctest := _DOCTEST.fullmatch(name):
        return Result(sources.locate(doctest[1]), doctest[2], "doctest", outcome, message, int(doctest[3]))
    *modules, function = name.split("::")
    file, inline = _module_file(target, modules, sources)
    return Result(file, "::".join(inline), function, outcome, message, line_in(file, trace))


def _module_file(target: str, modules: list[str], sources: Sources) -> tuple[str, list[str]]:
    """The deepest module that has a file of its own, and the modules within that file."""
    if modules and modules[0] in sources.found(_INLINE_MODULE, target):  # a neighbouring file may share its name
        return target, modules
    for depth in range(len(modules), 0, -1):
        stem = posixpath.join(posixpath.dirname(target), *modules[:depth])
        for file in (f"{stem}.rs", f"{stem}/mod.rs"):
            if file in sources.files:
                return file, modules[depth:]
    return target, modules
