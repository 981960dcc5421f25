"""Rewriting a script into the part of bash that tree-sitter-bash reads right, and enforcing the limits.

The grammar fails on two here-documents in a line, misses substitutions in their bodies and in nested backticks,
splits a word at a continued line, and can run the line after a pipeline into it. It also needs quadratic time for
some broken input, so the size is bounded here, before it starts.
"""

import re

from changeloop.guard.effects import PastLimit

MOST_CHARACTERS = 500_000
MOST_WORDS = 5_000  # outside quotes and here-documents; operators count too
DEEPEST = 24

INLINE = "\ufdd3"  # after `<`: what follows is the input itself, not the name of a file
APOSTROPHE = "\ufdd4"  # a `'` inside single quotes

_CODE = r"""(?s)[^\s\\'"`$<>|&;()]+|[ \t]+|\\.|<<[<-]?|<>|\|\||\$[('{]?|."""
_QUOTED = r"""(?s)[^\\'"`$}]+|\\.|\$[({]?|."""
_OPENERS = "; & | || ( ) { ! if then elif else do while until"
_BEFORE_A_COMMAND = {"", "\n", *_OPENERS.split()}


def tidied(script: str) -> tuple[str, int]:
    """The script, and how many words it has."""
    if len(script) > MOST_CHARACTERS:
        raise PastLimit(f"it is longer than {MOST_CHARACTERS:,} characters")
    reader = _Reader(script.replace("\0", ""), 0, [0])
    return reader.code(), reader.words[0]


def check_depth(depth: int) -> None:
    if depth > DEEPEST:
        raise PastLimit(f"it is nested more than {DEEPEST} deep")


class _Level:
    """The script, or one substitution in it."""

    def __init__(self, opening: str) -> None:
        self.out = [opening]
        self.last = ""  # the last token that was not blank
        self.parentheses = 0
        self.arithmetic_at: int | None = None
        self.cases = 0
        self.piped = False
        self.documents: list[tuple[int, str, bool]] = []  # place in `out`, delimiter, and whether tabs are dropped

    def follow(self, token: str) -> None:
        if token == "(":
            self.parentheses += 1
            if self.out[-1] in ("(", "$(") and self.arithmetic_at is None:
                self.arithmetic_at = self.parentheses
        elif token == ")":
            if self.arithmetic_at == self.parentheses:
                self.arithmetic_at = None
            self.parentheses = max(0, self.parentheses - 1)
        elif token in ("case", "esac") and self.last in _BEFORE_A_COMMAND:
            self.cases += 1 if token == "case" else -1
        self.piped = self.piped or token == "|"
        self.last = token


class _Reader:
    def __init__(self, text: str, depth: int, words: list[int]) -> None:
        self.text = text
        self.at = 0
        self.depth = depth
        self.words = words  # shared with the readers of backticks and here-documents

    def code(self, opening: str = "") -> str:
        self._descend()
        level = _Level(opening)
        while token := self._take(_CODE):
            if token == ")" and opening and not level.parentheses and level.cases <= 0:
                level.out.append(token)
                break
            if token[0] in " \t":
                level.out.append(" ")
            elif token[0] == "#" and level.arithmetic_at is None and level.out[-1][-1:] in " \n;&|(":
                self._until("\n", keep=True)
            elif token == "\n":
                self._end_line(level)
            elif token != "\\\n":
                self._count()
                rewritten = self._redirection(token, level) if token[0] == "<" else self._piece(token)
                level.follow(token)
                level.out.append(rewritten + self._case_pattern(level))
                check_depth(level.parentheses)
        self.depth -= 1
        return "".join(level.out)

    def quoted(self, closer: str) -> str:
        """Up to a closing `"` or `}`, or with no closer all of a here-document."""
        self._descend()
        out = []
        while token := self._take(_QUOTED):
            if token == closer:
                out.append(token)
                break
            if not closer and token in ('"', '\\"', "\\"):
                out.append("".join(f"\\{letter}" for letter in token))
            elif token[0] in "$`" or (token == '"' and closer == "}"):
                self._count()
                out.append(self._piece(token))
            elif token != "\\\n":
                out.append(token)
        self.depth -= 1
        return "".join(out)

    def _piece(self, token: str) -> str:
        if token == "'":
            return token + self._until("'")
        if token == "$'":
            return token + self._take(r"(?s)(?:[^\\']|\\.)*+'?")
        if token == '"':
            return token + self.quoted('"')
        if token == "${":
            return token + self.quoted("}")
        if token == "$(":
            return self.code(token)
        if token == "`":
            inner = re.sub(r"\\([`$\\])", r"\1", self._take(r"(?s)(?:[^\\`]|\\.)*+"))
            closed = ")" if self._until("`") else ""
            return f"$( {_Reader(inner, self.depth, self.words).code() or ':'} {closed}"
        if token == "$" and not re.match(r"""[\w@*#?$!"-]""", self.text[self.at : self.at + 1]):
            return "\\$"
        # Escaped blanks and line starts confuse the grammar, and quotes mean the same.
        return f"'{token[1:].replace(chr(39), APOSTROPHE)}'" if token[0] == "\\" else token

    def _case_pattern(self, level: _Level) -> str:
        """The grammar fails on many patterns, and one without a substitution does nothing."""
        if level.cases <= 0 or not (level.last == "in" or self.text.endswith(";;", 0, self.at)):
            return ""
        pattern = r"""\s*+(?!esac\b)\(?(?:[^()'"`$\\\n;#]|\\.|'[^']*+'|"[^"$`]*+")++\)"""
        if not self._take(pattern):
            return ""
        level.last = ")"
        return " any) "

    def _redirection(self, token: str, level: _Level) -> str:
        if token == "<" or level.arithmetic_at is not None:
            return token
        if token == "<>":
            return ">>"
        self._take(r"[ \t]*")
        if token != "<<<":
            delimiter = self._take(r"""(?:[^\s\\'"<>|&;()]|\\.|'[^']*'|"[^"]*")*+""")
            level.documents.append((len(level.out), delimiter, token == "<<-"))
        return f"< {INLINE}"

    def _end_line(self, level: _Level) -> None:
        ends_pipeline = level.piped and level.last not in _BEFORE_A_COMMAND and level.last != "in"
        level.out.append(" ;\n" if ends_pipeline else "\n")
        level.piped = level.piped and level.last == "|"
        level.last = "\n"
        for place, delimiter, drops_tabs in level.documents:
            level.out[place] += self._document(delimiter, drops_tabs)
        level.documents.clear()

    def _document(self, delimiter: str, drops_tabs: bool) -> str:
        end = "".join(letter for letter in delimiter if letter not in "\\'\"")
        lines = []
        while line := self._until("\n"):
            line = line.lstrip("\t") if drops_tabs else line
            if line.rstrip("\n") == end:
                break
            if self.depth > 1 and line.startswith(f"{end})"):  # bash lets a substitution close on that line
                self.at -= len(line) - len(end)
                break
            lines.append(line)
        body = "".join(lines)
        if end != delimiter:
            return "'" + body.replace("'", APOSTROPHE) + "'"
        return '"' + _Reader(body, self.depth, self.words).quoted("") + '"'

    def _take(self, pattern: str) -> str:
        found = re.compile(pattern).match(self.text, self.at)
        token = found[0] if found else ""
        self.at += len(token)
        return token

    def _until(self, end: str, *, keep: bool = False) -> str:
        """The text up to and with `end`, which `keep` leaves to be read again."""
        start, found = self.at, self.text.find(end, self.at)
        self.at = len(self.text) if found < 0 else found + (not keep)
        return self.text[start : self.at]

    def _descend(self) -> None:
        self.depth += 1
        check_depth(self.depth)

    def _count(self) -> None:
        self.words[0] += 1
        if self.words[0] > MOST_WORDS:
            raise PastLimit(f"it has more than {MOST_WORDS:,} words")
