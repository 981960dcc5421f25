"""The secrets that cl hands to runs: the values of declared variables, and the values in copied files.

Each expression starts only where its own run of characters starts, or is bounded, so the time is linear.
"""

import os
import re
from collections.abc import Collection, Iterable
from functools import lru_cache, partial
from pathlib import Path
from urllib.parse import unquote

from changeloop.contract import kinds
from changeloop.contract.schema import Config
from changeloop.git import refs
from changeloop.sandbox import copies, environment
from changeloop.store.project import Project
from changeloop.store.redaction import MASK, Redactor

_SECRET_NAME = r"(?i:(?=[pstkalc])(?:(?:pass|secret|token)[\w.-]{0,30}+|key|pwd?|auth|salt|login|pin|credentials?))"
_ASSIGNED = rf"""{_SECRET_NAME}["']?[ \t]{{0,40}}+(?:[:?]?=>?|:|>)[ \t]{{0,40}}+["'`]?"""
# What stands in these places is a secret, even if it looks like a word.
_CERTAIN = (
    rf"""{_ASSIGNED}([^\s"'`&;,<}}]{{1,200}})""",
    rf"""{_ASSIGNED}([^\r\n"'`#<]{{1,200}})""",
    r"""(?i:pass(?:word|wd)?|bearer)[ \t]{1,40}+["']?([^\s"']{1,200})""",
    r"://[^\s/:@]*+:([^\s/@]++)@",
    r"(?m)^(?:[^\s:]++:){4}(\S++)",  # as in .pgpass
    r"""(?m)^[ \t]*+(?![A-Z_]++=)([^\s#\[<=:]++=*+)\r?$""",  # a token, or a line of a key, that stands alone
)
# What stands in these places is a secret if it is long or does not look like words.
_POSSIBLE = (
    r"""(?m)^[ \t]*+(?:export +|- +)?["']?[\w./:@-]+?["']?[ \t]*+(?:=|:[ \t])[ \t]*+(\S.*)""",
    r"""(?<!\\)"(?:(?:[^"\\\n]|\\.)*+"[ \t]*+:|((?:[^"\\\n]|\\.)*+)")""",
    r"'(?:[^'\n]*+'[ \t]*+:|([^'\n]*+)')",
    r"""=[ \t]*+["']([^"'\n]*+\n[^"']*+)["']""",  # over several lines
    r">([^<>\n]++)</",
)
_LONG = 20
_PIECES = (r"""[^\s"'`=:,;&?@<>(){}\[\]]{6,}""", r"[A-Za-z0-9]{6,}")
_WORD = r"(?:[A-Z]{1,15}|[A-Za-z][a-z]{0,15}(?:[A-Z][a-z]{2,15}){0,3})\d?|\d{1,5}|utf8mb\d"
_WORDS = re.compile(rf"""(?:(?:{_WORD})(?![^\W_])|[\s_./:,;@="'`<>(){{}}\[\]-])*+""")
_ORDINARY = {"localhost", "development", "production", "testing", "default", "enabled", "disabled"}
_MOST_ASKED = 500


def redactor_for(
    project: Project, config: Config, variables: Iterable[str] | None = None, sandbox: Path | None = None
) -> Redactor:
    """For the secrets of every run, or with `variables` for those of one. A sandbox's copies may have been edited."""
    if variables is None:
        variables = environment.declared_names(config)
    paths = list(copies.digests(project, config))
    masks: dict[str, str] = {}
    for root in filter(None, (copies.source_of(project, config.read_from), sandbox)):
        for content in copies.contents(root, paths):
            masks |= dict.fromkeys(_values_in(content), MASK)
    masks |= {value: f"[${name}]" for name, value in environment.values_of(variables).items()}
    return Redactor(config.redact, masks, partial(_tracked, project, config.read_from))


def _tracked(project: Project, target: str, values: Collection[str]) -> set[str]:
    """Those that the target's own files contain. Git gets them through a pipe, where no other process sees them."""
    asked = sorted(values, key=len)[:_MOST_ASKED]
    commit = refs.branch_ref(target) if target else "HEAD"
    plain = ("--no-color", "--no-line-number", "--no-column", "--no-recurse-submodules", "-h", "-I")
    where = (commit, "--", f":(top,exclude){kinds.CHANGES}")  # a secret that was pasted into a contract is still one
    searching = project.git.start("grep", *plain, "--only-matching", "--fixed-strings", "-f", "-", *where)
    found = os.fsdecode(searching.wait(os.fsencode("\n".join(asked))).out)
    distinct = "\n".join(set(found.split("\n")))
    return {value for value in asked if value in distinct}


@lru_cache(256)
def _values_in(content: bytes) -> set[str]:
    if b"\0\0\0" in content:
        return set()
    # Without its NULs and its byte order mark, UTF-16 reads like UTF-8.
    written = content.decode("utf-8-sig", "replace").replace("\0", "").lstrip("\ufffd")
    unescaped = re.sub(r"\\(\W)", r"\1", written.replace("\\n", "\n"))
    values: set[str] = set()
    for text in {written, unescaped}:
        values |= _matches(_CERTAIN, re.sub(r"(?m)^#.*", "", text))
        values.update(value for value in _matches(_POSSIBLE, text) if len(value) >= _LONG or _is_token(value))
        values.update(filter(_is_token, _matches(_PIECES, text)))
    return values.union(map(unquote, values)) - _ORDINARY


def _matches(expressions: Iterable[str], text: str) -> set[str]:
    return {value.strip().strip("\"',") for expression in expressions for value in re.findall(expression, text)}


def _is_token(value: str) -> bool:
    return not _WORDS.fullmatch(value)
