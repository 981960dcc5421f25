"""JUnit XML."""

from junitparser import JUnitXml

from changeloop.proof.reports import Report, Run, Unreadable
from changeloop.proof.results import Result


def read(run: Run) -> Report:
    if not run.reports:
        raise Unreadable("the check wrote no report")
    modules = {path.removesuffix(".py").replace("/", "."): path for path in run.files if path.endswith(".py")}
    tests = []
    for path in run.reports:
        try:
            suites = list(JUnitXml.fromstring(path.read_bytes()))
        except Exception as error:
            raise Unreadable(f"the report is not JUnit XML: {error}") from error
        for case in (case for suite in suites for case in suite):
            message = next((result.message or "" for result in case.result), "")
            if not case.classname and case.name in modules and case.is_error:
                tests.append(Result(modules[case.name], "", "", "unloaded", message))
                continue
            parts = (case.classname or "").split(".")
            cut = next((n for n in range(len(parts), 0, -1) if ".".join(parts[:n]) in modules), 0)
            file, suite = modules.get(".".join(parts[:cut]), ""), "::".join(parts[cut:])
            failed = case.is_failure or case.is_error
            outcome = "fail" if failed else "skip" if case.is_skipped else "pass"
            tests.append(Result(file, suite, case.name or "", outcome, message))  # type: ignore[arg-type]
    return Report(tests, [])
