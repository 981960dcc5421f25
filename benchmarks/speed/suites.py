"""Changes to large suites. The check copies a stored report, so that no runner's time is counted."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import yaml

from benchmarks.speed.repositories import CL, create, run

Test = tuple[str, str]  # its module and its name


class Shape(NamedTuple):
    before: Callable[[int], Test]
    after: Callable[[int], Test | None]


def _in_one_file(number: int) -> Test:
    return "test_all", f"test_{number}"


def _in_many_files(number: int) -> Test:
    return f"part{number // 10}.test_part", f"test_{number % 10}"


def _case(number: int) -> Test:
    return "test_all", f"test_cases[{number}]"


def _namesake(_: int) -> Test:
    """A title, since a function's name that comes twice is a retry."""
    return "test_all", "adds up"


SHAPES = {
    "one file": Shape(_in_one_file, _in_one_file),
    "many files": Shape(_in_many_files, _in_many_files),
    "one function": Shape(_case, lambda number: _case(-number)),
    "one name": Shape(_namesake, _namesake),
    "files moved": Shape(_in_many_files, lambda number: (f"moved{number // 10}.test_part", f"test_{number % 10}")),
    "all retired": Shape(_in_one_file, lambda _: None),
}


def open_change(root: Path, shape: Shape, count: int) -> Path:
    """Its claim names every test, and it retires those that it drops."""
    check = {"run": 'cp tests/report.xml "$CL_REPORT"', "report": "junit"}
    old = _files([shape.before(number) for number in range(count)])
    create(root, old | {"changeloop.yaml": yaml.safe_dump({"version": 1, "checks": {"unit": check}})})
    sandbox = Path(json.loads(run(CL, "change", "new", "measured", "--json", cwd=root))["sandbox"])
    kept = [test for number in range(count) if (test := shape.after(number))]
    contract: dict[str, object] = {
        "claims": [{"id": "a", "says": "It holds", "check": "unit", "tests": ["tests/*"], "kind": "kept"}]
    }
    if not kept:
        contract["retires"] = [{"test": "tests/*", "why": "They are obsolete"}]
    new = _files(kept) | {"shop.txt": "Edited.\n", "openspec/changes/measured/claims.yaml": yaml.safe_dump(contract)}
    for path in old.keys() - new.keys():
        (sandbox / path).unlink()
    for path, text in new.items():
        (sandbox / path).parent.mkdir(parents=True, exist_ok=True)
        (sandbox / path).write_text(text)
    return sandbox


def _files(tests: list[Test]) -> dict[str, str]:
    tests = [*tests, ("test_stays", "test_stays")]
    modules: dict[str, dict[str, str]] = {}
    for module, name in tests:
        function = name.partition("[")[0].replace(" ", "_")
        modules.setdefault(module, {})[function] = f"def {function}():\n    assert shop()\n"
    cases = "".join(f'<testcase classname="tests.{module}" name="{name}"/>' for module, name in tests)
    files = {f"tests/{module.replace('.', '/')}.py": "".join(code.values()) for module, code in modules.items()}
    return files | {"tests/report.xml": f"<testsuite>{cases}</testsuite>"}
