"""Names that a change renames or moves in the code, so that the old tests are not failed for using the old ones."""

import re
from collections import defaultdict
from collections.abc import Mapping

from changeloop.proof.syntax import lexing

Texts = Mapping[str, str]  # by path

_DEFINITION = (
    r"(?m)^.*?\b(?:def|class|function|fn|func|struct|enum|interface|type) +(\w+).*"
    r"|^(?:export )?(?:const |let |var )?(\w+) *[:=].*"
    r"|^[ \t]*(?:self|this|(?:module\.)?exports)\.(\w+) *[:=].*"
    r"|^[ \t]+(?:async |static )*(?!if|for|while|switch|catch)(\w+)\(.*\).*\{$"
)
_NAMES_IN_STRINGS = r"patch|setattr|spyOn|mock|stub"
_WORD = r"[\w$]+"


def renamed(old_code: Texts, new_code: Texts, old_tests: Texts, new_tests: Texts) -> dict[str, str]:
    """Definitions whose line differs only by the name, where the tests have dropped the old name for the new."""
    before, after = definitions(old_code), definitions(new_code)
    gone, come = _by_line(before, after), _by_line(after, before)
    lines = [line for line in gone if len(gone[line]) == len(come[line])]
    pairs = [pair for line in lines for pair in zip(gone[line], come[line], strict=True)]
    if not pairs:
        return {}
    was, now = _words(old_tests), _words(new_tests)
    return {old: new for old, new in pairs if old in was - now and new in now - was}


def moved(old_code: Texts, new_code: Texts) -> list[str]:
    """Definitions that went to another file, and the names of the files that they left for good."""
    come = {name for path in new_code for name in _defined_only_in(new_code, old_code, path)}
    found: set[str] = set()
    for path in old_code:
        left = come & _defined_only_in(old_code, new_code, path)
        found |= left
        if left and path not in new_code:
            found.add(path.rpartition("/")[2].partition(".")[0])
    return sorted(found)


def applied(names: Mapping[str, str], path: str, text: str) -> str:
    """A string is an expected value or a title, and stays, unless its line shows that it names code."""
    if not names:
        return text
    pieces, line = [], ""
    for kind, piece in lexing.split(path, text):
        if kind == "code" or (kind == "string" and re.search(_NAMES_IN_STRINGS, line + piece)):
            pieces.append(re.sub(_WORD, lambda word: names.get(word[0], word[0]), piece))
        else:
            pieces.append(piece)
        line = (line + piece).rpartition("\n")[2]
    return "".join(pieces)


def definitions(code: Texts) -> dict[str, str]:
    """Each name, with its defining line less that name."""
    found = {}
    for text in code.values():
        for match in re.finditer(_DEFINITION, text):
            name = match[match.lastindex or 0]
            found[name] = re.sub(rf"\b{name}\b|\s", "", match[0])
    return found


def _defined_only_in(code: Texts, other: Texts, path: str) -> set[str]:
    return definitions({path: code[path]}).keys() - definitions({path: other.get(path, "")}).keys()


def _by_line(definitions: Mapping[str, str], others: Mapping[str, str]) -> defaultdict[str, list[str]]:
    lines = defaultdict(list)
    for name, line in definitions.items():
        if name not in others:
            lines[line].append(name)
    return lines


def _words(texts: Texts) -> set[str]:
    code = [piece for path, text in texts.items() for kind, piece in lexing.split(path, text) if kind == "code"]
    return set(re.findall(_WORD, " ".join(code)))
