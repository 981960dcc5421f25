"""The work of a change without its wording: no layout, no comments, no punctuation in prose, no contract's prose."""

import ast
import re
import unicodedata
import warnings
from collections import Counter
from contextlib import suppress
from itertools import pairwise

import yaml

from changeloop.change import reviewed
from changeloop.change.position import Position
from changeloop.contract import kinds
from changeloop.contract.loading import contract_in
from changeloop.contract.schema import Claims
from changeloop.git import trees
from changeloop.proof.syntax import lexing
from changeloop.proof.syntax.endings import SCRIPTS
from changeloop.store.project import Project

_LONGEST_LEXED = 1 << 20
_INDENTED = (".py", ".pyi", ".yaml", ".yml", ".sass", ".haml", ".pug", ".coffee", ".nim", ".hs", ".mk", "Makefile")
_IN_PROSE = r"(?:(?<!\w)-)?\d\w*|[^\W_]+(?:_+[^\W_]+)*|[^\s`]"
_READ_ALOUD = "%&/@"  # Unicode calls these punctuation
_DOC_COMMENT = r"//[/!].*\n|(?s:/\*\*\s.*\*/)"  # Pygments calls those of Rust and PHP strings
_CODE_SPAN = r"(?<!`)(`++)([^`]++)\1"
_HAS_HASH_COMMENTS = r"(?:^|/)(?:\.?[^./]+|\.env\.[^/]+)$|\.(?:txt|conf|env)$|requirements[^/]*\.in$"
_HASH_COMMENT = r"(?m)^[ \t]*#(?!!).*|[ \t]# .*"
_SLASH_COMMENT = r"(?m)^[ \t]*// .*"


def is_same(project: Project, position: Position, snapshot: str, base: str) -> bool:
    """Whether the change does what it did in an earlier snapshot. What a sync brought in is not its doing."""
    git, name = project.git, position.change.id
    then = reviewed.on_present_base(project, position, snapshot, base)
    if not then:
        return False
    earlier = contract_in(project, name, then.tree, position.base.tree)
    if _promises(earlier.declared) != _promises(position.contract.declared):
        return False
    folder = f"{kinds.contract_folder(name)}/"
    for path, (old, new) in trees.differences(git, then.tree, position.tree).items():
        if path.startswith(folder) and not path.startswith(f"{folder}specs/"):
            continue
        if path in then.conflicts:
            if _added(project, path, base, snapshot) != _added(project, path, position.base.tree, position.tree):
                return False
        elif (old and new and old.mode != new.mode) or _of_entry(project, path, old) != _of_entry(project, path, new):
            return False
    return True


def of_file(path: str, content: bytes) -> list[str]:
    if b"\0" in content:
        return [content.hex()]
    text = content.decode("utf-8-sig", errors="surrogateescape").replace("\r\n", "\n") + "\n"
    if not kinds.not_prose([path]):
        return _of_prose(text)
    if len(text) > _LONGEST_LEXED:
        return text.split()
    if path.endswith((".py", ".pyi")):
        with suppress(SyntaxError, ValueError, RecursionError), warnings.catch_warnings(action="ignore"):
            return ast.unparse(_WithoutIdleStatements().visit(ast.parse(content))).splitlines()
    if path.endswith((".yaml", ".yml")):
        with suppress(yaml.YAMLError, ValueError, OverflowError):  # the last two come of a bad escape
            _start, *events, _end = yaml.parse(text, yaml.SafeLoader)
            return list(map(_of_yaml_event, events))
    return _of_code(path, text)


def _of_code(path: str, text: str) -> list[str]:
    pieces = list(lexing.split(path, text))
    if pieces == [("code", text)]:  # no lexer knows it: a .gitignore, a requirements.txt, a script without an ending
        comment = _HASH_COMMENT if re.search(_HAS_HASH_COMMENTS, path) else _SLASH_COMMENT
        pieces = [("code", re.sub(comment, "", text))]
    if path.endswith(_INDENTED):
        bare = "".join("\n" * piece.count("\n") if kind == "comment" else piece for kind, piece in pieces)
        return [line.rstrip() for line in bare.split("\n") if line.strip()]
    words = []
    for kind, piece in pieces:
        if kind == "string" and not re.fullmatch(_DOC_COMMENT, piece):
            words.append(piece)
        elif kind == "code":
            words += re.findall(r"\w+|\S", piece)
    if path.endswith(SCRIPTS):
        return _without_style(words)
    return words


def _of_prose(text: str) -> list[str]:
    visible = "".join(char for char in text if unicodedata.category(char) != "Cf")
    plain = unicodedata.normalize("NFC", re.sub(r"(?s)<!--.{0,2000}?-->", " ", visible))
    words = [word for word in re.findall(_IN_PROSE, plain.casefold()) if not _is_punctuation(word)]
    quoted = (word for _, code in re.findall(_CODE_SPAN, plain) for word in code.split())
    return words + [word for word in quoted if re.search(r"\W", word)]  # signs count in code, as in `--force`


def _is_punctuation(word: str) -> bool:
    return len(word) == 1 and word not in _READ_ALOUD and unicodedata.category(word).startswith("P")


def _of_yaml_event(event: yaml.Event) -> str:
    """Quotes count, since `"no"` is text and `no` is not."""
    facts = [getattr(event, name, None) for name in ("anchor", "tag")]
    if isinstance(event, yaml.ScalarEvent):
        lines = [line.rstrip() for line in event.value.split("\n") if line.strip()]
        facts += [event.implicit, lines if event.style in ("|", ">") else event.value]
    return f"{type(event).__name__} {facts}"


class _WithoutIdleStatements(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.Expr | None:
        if isinstance(node.value, ast.Constant):
            return None
        return node

    def visit_Pass(self, _: ast.Pass) -> None:
        return None


def _without_style(words: list[str]) -> list[str]:
    """Less what JavaScript's formatters disagree on: semicolons, trailing commas and the kind of quote."""
    return [
        '"' if word == "'" else word
        for word, following in pairwise([*words, ""])
        if word != ";" and not (word == "," and following in (")", "]", "}"))
    ]


def _promises(declared: Claims) -> object:
    claims = {(each.check, each.kind, each.scenario or "", frozenset(each.tests)) for each in declared.claims}
    scenarios = [each._replace(why=None) for each in declared.scenarios]
    return claims, declared.risk, sorted(each.test for each in declared.retires), scenarios


def _of_entry(project: Project, path: str, entry: trees.Entry | None) -> list[str]:
    if not entry:
        return []
    if entry.mode in (trees.LINK_MODE, trees.SUBMODULE_MODE):
        return [entry.id]
    return of_file(path, trees.read(project.git, {path: entry})[path])


def _added(project: Project, path: str, base: str, tree: str) -> Counter[str]:
    """What a change adds to a file, less what it removes. Resolving a conflict by keeping both sides keeps this."""
    before, after = (
        _of_entry(project, path, trees.listing(project.git, each, [path]).get(path)) for each in (base, tree)
    )
    added = Counter(after)
    added.subtract(before)
    return added
