"""Gives each test an id of its own, which is the same in every run."""

import re
from collections import Counter
from collections.abc import Iterable

from changeloop.proof.results import Result

UNTITLED = "(untitled)"

# How an object prints when it has no text of its own. The group of each alternative is what stays.
_ADDRESS = re.compile(
    r"""
      (\$\$Lambda) [\w$/.]* @[0-9a-f]+                                         # Java's lambdas
    | (?<![\w$]) (?=[\w$]*[A-Z]) ([\w$]+;?@) [0-9a-f]{3,8} (?![^\W_]|\.\w)     # Java's Cart@1a2b3c
    | ([ _]at[ _]0x) [0-9a-fA-F]{6,16} (?=[>;,])                               # Python
    | (0x) 0*[1-9a-fA-F][0-9a-fA-F]{8,11} (?![0-9a-fA-F])                      # a pointer: over 32 bits, up to 48
    | (\ id='|,\ hashCode:\ ) \d{5,}                                           # unittest.mock and Mockito
    | (-byte\ object\ <) [0-9A-F .-]+                                          # GoogleTest
    """,
    re.VERBOSE,
)


def distinct(tests: Iterable[Result]) -> list[Result]:
    """Namesakes are numbered as if they were parameters, so that losing one of them shows."""
    steady = [test._replace(suite=_steady(test.suite), name=_steady(test.name)) for test in tests]
    taken = {test.id for test in steady}
    seen: Counter[str] = Counter()
    found = []
    for test in steady:
        test_id = test.id
        seen[test_id] += 1
        if test.name and seen[test_id] > 1:
            while f"{test_id}[{seen[test_id]}]" in taken:
                seen[test_id] += 1
            test = test._replace(name=f"{test.name}[{seen[test_id]}]")
        found.append(test)
    return found


def _steady(name: str) -> str:
    return _ADDRESS.sub(lambda address: f"{address[address.lastindex or 0]}…", name)
