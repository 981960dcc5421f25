# mypy: disable-error-code="import-untyped, misc"
"""The project's own Django test runner, made to take files as labels and to write each result to $CL_REPORT.

This runs in the project's Python, which may be older than cl's, so it imports nothing of cl.
"""

from __future__ import annotations

import glob
import json
import os
import re
import sys
import traceback
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any
from unittest import TestCase, TestResult, TestSuite

from django.conf import settings
from django.db import connections
from django.test.runner import DiscoverRunner
from django.test.utils import get_runner

_OUTCOMES = {
    "addSuccess": "pass",
    "addSkip": "skip",
    "addExpectedFailure": "skip",
    "addFailure": "fail",
    "addError": "fail",
    "addSubTest": "fail",
    "addUnexpectedSuccess": "fail",
}
_WORST_LAST = ("pass", "skip", "fail")
_HERE = Path.cwd()
_ROOT = next((folder for folder in (_HERE, *_HERE.parents) if (folder / ".git").exists()), _HERE)

_Own: Any = get_runner(settings)
if not issubclass(_Own, DiscoverRunner):
    sys.exit(f"{settings.TEST_RUNNER} is no DiscoverRunner. Run it without --testrunner, and choose another `report`.")


class Runner(_Own):
    def load_tests_for_label(self, label: str, discover_kwargs: dict[str, Any]) -> Any:
        """A file is discovered as in a whole run, so its tests have the same names and it fails to load alike."""
        path = Path(os.path.normpath(_HERE / label))
        if not path.is_file():
            return super().load_tests_for_label(label, discover_kwargs)
        if path.suffix != ".py":
            return TestSuite()
        found = super().load_tests_for_label(str(path.parent), {**discover_kwargs, "pattern": glob.escape(path.name)})
        return TestSuite(test for test in _flat(found) if path in (_files_of(test, path.name) or [path]))

    def setup_databases(self, **options: Any) -> Any:
        """Runs share a server and overlap, so each needs a database of its own."""
        for connection in connections.all():
            known = connection.settings_dict
            if connection.vendor in ("postgresql", "mysql") and known["NAME"] and "CL_PORT" in os.environ:
                name = known["TEST"]["NAME"] or f"test_{known['NAME']}"
                known["TEST"]["NAME"] = f"{name[:50]}_{os.environ['CL_PORT']}"
                self.keepdb = False  # a kept one would pile up, or serve a later run that gets the same port
        return super().setup_databases(**options)

    def run_suite(self, suite: Any, **options: Any) -> Any:
        self.failfast = suite.failfast = False  # a known failure must not hide the tests after it
        results, run = _Results(list(_flat(suite))), suite.run
        suite.run = lambda result: run(results.listening_to(result))
        result = super().run_suite(suite, **options)
        if not result.shouldStop:
            Path(os.environ["CL_REPORT"]).write_text(json.dumps(list(results.rows(self.pattern))))
        return result


class _Results:
    def __init__(self, tests: list[TestCase]) -> None:
        self._tests = {test.id(): test for test in tests}
        self._heard: dict[str, dict[str, str]] = {}
        self._seconds: dict[str, float] = {}
        self._clock = os.times().elapsed  # a clock that libraries which freeze time leave alone

    def listening_to(self, result: TestResult) -> TestResult:
        """The project's runner may have a class of result of its own, so this changes the object."""
        for event, outcome in _OUTCOMES.items():
            setattr(result, event, partial(self._hear, getattr(result, event), outcome))
        return result

    def rows(self, pattern: str) -> Iterator[dict[str, object]]:
        for name in self._heard:
            heard = {**self._heard[name], "seconds": self._seconds.get(name, 0)}
            test = self._tests.get(name)
            files = _files_of(test, pattern) if test else []
            if not files:
                yield {**heard, "file": "", "suite": "", "name": name}
            elif _stands_for_a_module(test):
                outcome = "unloaded" if heard["outcome"] == "fail" else "skip"
                yield from ({**heard, "outcome": outcome, "file": str(file), "suite": "", "name": ""} for file in files)
            else:
                suite = type(test).__qualname__
                method = name.replace(f"{type(test).__module__}.{suite}.", "", 1)
                yield {**heard, "file": str(files[0]), "suite": suite.replace(".", "::"), "name": method}

    def _hear(self, original: Any, outcome: str, test: Any, *details: Any) -> None:
        original(test, *details)
        if details[-1:] == (None,):  # a subtest that passed
            return
        heard = {"outcome": outcome, "message": "", "trace": ""}
        if details and isinstance(details[-1], tuple):
            heard["message"] = "".join(traceback.format_exception_only(*details[-1][:2]))
            heard["trace"] = "".join(traceback.format_exception(*details[-1]))
        elif details:
            heard["message"] = str(details[-1])
        names, started, self._clock = self._meant_by(test), self._clock, os.times().elapsed
        self._seconds[names[0]] = self._seconds.get(names[0], 0) + self._clock - started
        for name in names:
            both = (self._heard.get(name, heard), heard)
            self._heard[name] = max(both, key=lambda each: _WORST_LAST.index(each["outcome"]))

    def _meant_by(self, test: Any) -> list[str]:
        """A subtest counts for its test, and a fixture such as `setUpClass (shop.tests.Cart)` for all its tests."""
        name = (test.test_case if type(test).__name__ == "_SubTest" else test).id()
        fixture = re.fullmatch(r"(?:setUp|tearDown)(?:Class|Module) \((.+)\)", name)
        served = [each for each in self._tests if each.startswith(f"{fixture[1]}.")] if fixture else []
        return served or [name]


def _flat(suite: Any) -> Iterator[TestCase]:
    for test in suite:
        yield from [test] if isinstance(test, TestCase) else _flat(test)


def _stands_for_a_module(test: object) -> bool:
    """unittest makes such a test of a module or package that fails or skips as it is imported."""
    return type(test).__module__ == "unittest.loader"


def _files_of(test: TestCase, pattern: str) -> list[Path]:
    """Empty for a test whose class is not the project's, such as a doctest."""
    if not _stands_for_a_module(test):
        file = getattr(sys.modules.get(type(test).__module__), "__file__", None)
        return [Path(file)] if file and _ROOT in Path(file).parents and "site-packages" not in file else []
    for entry in sys.path:
        place = Path(_HERE, entry, *test._testMethodName.split("."))
        if (place / "__init__.py").is_file():
            return sorted(file for file in place.rglob(pattern) if file.suffix == ".py") or [place / "__init__.py"]
        if place.with_suffix(".py").is_file():
            return [place.with_suffix(".py")]
    return []
