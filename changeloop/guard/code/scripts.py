"""JavaScript, Ruby, Perl, PHP and their like, read as tokens: a known call with the strings that it is given."""

import os
import re

from changeloop.guard.call import Call
from changeloop.guard.code.actions import perform, table
from changeloop.guard.effects import DOWNLOADED, SOME_NAME, UNKNOWN

_ACTIONS = table(
    delete="rmSync rmdirSync unlinkSync removeSync emptyDirSync rimraf rm rmdir unlink rm_rf rm_r rm_f "
    "remove_dir remove_entry rmtree remove_tree File.delete Dir.delete os.remove Deno.remove fs.remove file.remove",
    write="writeFileSync writeFile appendFileSync appendFile createWriteStream mkdirSync truncateSync chmodSync "
    "writeTextFile File.write IO.write Bun.write mkdir_p file_put_contents",
    read="readFileSync readFile createReadStream readTextFile File.read IO.read File.readlines "
    "file_get_contents readfile",
    open="open fopen openSync",
    copy="copyFileSync copyFile cpSync cp cp_r",
    move="renameSync rename mv",
    shell="execSync exec system shell_exec passthru popen os.execute",
    run="spawnSync spawn execFileSync execFile",
    evaluate="eval",
)
# A regular expression or a quote such as `q{...}` is one token, so that the words in it count for nothing.
_PATTERN = r"(?:[^/\\\n]|\\.){0,500}+/"
_REGEX = (
    rf"\bs/{_PATTERN}{_PATTERN}|\bs([#|!])[^\n]{{0,200}}?\1[^\n]{{0,200}}?\1"
    r"|(?:\b(?:q[qwr]?|[sm])|%[qQwr])(?:\{[^{}]{0,500}+\})+|%[qQw][(\[][^)\]]{0,500}+"
    rf"|(?:^|\bm|(?<=[(,=~!])|(?<=if|ss))\s?/(?!/){_PATTERN}"
)
_TOKEN = r"""'(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?|`(?:[^`\\]|\\.)*+`?|(?<!\S)(?://|# )[^\n]*|[$\w]+|\S|\n"""
_HOMES = (
    r"(?:os|require\(.(?:node:)?os.\))\.homedir\(\)|process\.env\.HOME"
    r"|\$ENV\{.?HOME.?\}|ENV\[.HOME.\]|Dir\.home|getenv\(.HOME.\)"
)
_FETCHES = ("fetch", "https", "Net", "URI", "LWP")
_HOME, _TEMPORARY = "_home_", "_temporary_"


def follow(call: Call, code: str, language: str) -> None:
    plain = re.sub(r"os\.tmpdir\(\)", _TEMPORARY, re.sub(_HOMES, _HOME, code))
    tokens = [found[0] for found in re.finditer(f"{_REGEX}|{_TOKEN}", plain, re.DOTALL)]
    call.scope.trace.spend(len(tokens) // 2)
    names = {_HOME: call.scope.value("HOME"), _TEMPORARY: call.scope.value("TMPDIR"), "__dirname": "."}
    for at, token in enumerate(tokens):
        before = tokens[max(0, at - 2) : at]
        if token == "=" and before and tokens[at + 1 : at + 2] not in (["="], [">"]):
            names[before[-1]] = [*_arguments(tokens[at + 1 : at + 60], names), UNKNOWN][0]
        elif token[0] == "`" and language != "node":
            perform(call, "shell", [_text(token, names)])
        elif action := _action(before, token, language):
            values = _arguments(tokens[at + 1 : at + 60], names)
            if action == "evaluate":
                is_fetched = DOWNLOADED in call.stdin or set(_FETCHES) & set(tokens) or "://" in code
                values = [DOWNLOADED if is_fetched else UNKNOWN]
            _perform(call, action, values, language, tokens[at + 1 : at + 2])


def _perform(call: Call, action: str, values: list[str], language: str, following: list[str]) -> None:
    if not values or (language == "node" and following != ["("]):
        return
    if action == "open" and language == "perl":
        spelled = " ".join(values[1:3])
        values = [spelled.lstrip("<>+ "), "w" if ">" in spelled else "r"]
    if action == "shell" and len(values) > 1 and language != "node":
        action = "run"
    if action == "delete" and language == "perl":
        call.deletes(value for value in values[1:] if value != UNKNOWN)
    perform(call, action, values)


def _action(before: list[str], token: str, language: str) -> str | None:
    owner = before[0] if before[1:] == ["."] else ""
    if token == "exec" and language == "node" and owner not in ("", ")", "cp", "child_process"):
        return None  # of a regular expression
    return _ACTIONS.get(f"{owner}.{token}") or _ACTIONS.get(token)


def _arguments(tokens: list[str], names: dict[str, str]) -> list[str]:
    """The values at the start of the tokens, with or without parentheses. A list counts as its items."""
    groups: list[list[str]] = [[]]
    depth = 0
    for token in tokens[tokens[:1] == ["("] :]:
        depth += (token in "({") - (token in ")}")
        if depth < 0 or (not depth and token in (";", "\n", "or", "if", "for")):
            break
        if token == "," and not depth:
            groups.append([])
        elif token not in "[]":
            groups[-1].append(token)
    return [_value(group, names) for group in groups if group and "{" not in group and ":" not in group]


def _value(tokens: list[str], names: dict[str, str]) -> str:
    joins = "join" in tokens or "resolve" in tokens
    builders = [at for at, token in enumerate(tokens) if token in ("join", "resolve", "expand_path", "glob")]
    start = builders[-1] + 1 if builders else 0
    operands = [token for token in tokens[start:] if token not in "()+.,"]
    parts = [_text(token, names) if token[0] in "'\"`" else names.get(token, UNKNOWN) for token in operands]
    text = os.path.join("", *parts) if joins else "".join(parts)
    if builders and text.startswith("~"):
        text = names[_HOME] + text[1:]
    return text[:10_000] or SOME_NAME


def _text(token: str, names: dict[str, str]) -> str:
    inner = re.sub(r"""\\(['"`\\])""", r"\1", token[1:-1])
    if token[0] != "'":
        known = {"$HOME": names[_HOME], **names}
        inner = re.sub(r"[$#]\{([^}]*+)\}|\$\w+", lambda found: known.get(found[1] or found[0], UNKNOWN), inner)
    return inner.replace(_HOME, names[_HOME])
