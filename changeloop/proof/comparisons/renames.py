"""Names that a change renames or moves in the code, so that the old tests are not failed for using the old ones."""

import re
from collections import defaultdict
from collections.abc import Mapping

from changeloop.proof.comparisons import tokens

Texts = Mapping[str, str]  # by path

_DEFINITION = (
    r"(?m)^.*?\b(?:def|class|function|fn|func|struct|enum|interface|type) +(\w+).*"
    r"|^(?:export )?(?:const |let |var )?(\w+) *[:=].*"
    r"|^[ \t]*(?:self|this|(?:module\.)?exports)\.(\w+) *[:=].*"
    r"|^[ \t]+(?:async |static )*(?!if|for|while|switch|catch)(\w+)\(.*\).*\{$"
)
_NAMES_IN_STRINGS = r"patch|setattr|spyOn|mock|stub|\bf['\"]|\$\{"


def renamed(old_code: Texts, new_code: Texts, old_tests: Texts, new_tests: Texts) -> dict[str, str]:
    """Definitions whose line differs only by the name, where the tests have dropped the old name for the new."""
    before, after = _definitions(old_code), _definitions(new_code)
    gone, come = _by_line(before, after), _by_line(after, before)
    pairs = [
        pair for line in gone if len(gone[line]) == len(come[line]) for pair in zip(gone[line], come[line], strict=True)
    ]
    was, now = _words(old_tests), _words(new_tests)
    return {old: new for old, new in pairs if old in was - now and new in now - was}


def moved(old_code: Texts, new_code: Texts) -> list[str]:
    """Definitions that went to another file, and the names of the files that they left for good."""
    come = {
        name
        for path, text in new_code.items()
        for name in _definitions({path: text}).keys() - _definitions({path: old_code.get(path, "")}).keys()
    }
    found: set[str] = set()
    for path, text in old_code.items():
        left = come & (_definitions({path: text}).keys() - _definitions({path: new_code.get(path, "")}).keys())
        found |= left
        if left and path not in new_code:
            found.add(path.rpartition("/")[2].partition(".")[0])
    return sorted(found)


def applied(names: Mapping[str, str], path: str, text: str) -> str:
    """A string is an expected value or a title, and stays, unless its line shows that it names code."""
    pieces, done = [], 0
    for token in tokens.split(path, text):
        if token[0] in names or (token.lastgroup == "string" and re.search(_NAMES_IN_STRINGS, _line_to(token))):
            pieces += [text[done : token.start()], re.sub(r"\w+", lambda word: names.get(word[0], word[0]), token[0])]
            done = token.end()
    return "".join(pieces) + text[done:]


def _line_to(token: re.Match[str]) -> str:
    return token.string[token.string.rfind("\n", 0, token.start()) + 1 : token.end()]


def _definitions(code: Texts) -> dict[str, str]:
    """Each name, with its defining line less that name."""
    found = {}
    for text in code.values():
        for match in re.finditer(_DEFINITION, text):
            name = match[match.lastindex or 0]
            found[name] = re.sub(rf"\b{name}\b|\s", "", match[0])
    return found


def _by_line(definitions: Mapping[str, str], others: Mapping[str, str]) -> defaultdict[str, list[str]]:
    lines = defaultdict(list)
    for name, line in definitions.items():
        if name not in others:
            lines[line].append(name)
    return lines


def _words(texts: Texts) -> set[str]:
    return {word for path, text in texts.items() for word in tokens.words(path, text)}
