"""`uses: secrets`: keys, tokens and connection strings in added lines.

Only the detectors' pattern matching is called. `analyze_line` can send a find to its provider, to verify it.
"""

import inspect
import re
from collections.abc import Iterator, Sequence
from typing import Any

from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
from detect_secrets.filters import heuristic
from detect_secrets.plugins import keyword
from detect_secrets.plugins.high_entropy_strings import HighEntropyStringsPlugin
from detect_secrets.util.filetype import determine_file_type

from changeloop.proof.hunks import ChangedFile
from changeloop.proof.reports import Remark
from changeloop.proof.trial import Outcome, Trial, judged, remark

_ALLOWED = re.compile(r"pragma: ?allowlist[ -]secret")
_FIX = (
    "Read it from the environment, and revoke it if it is real. "
    "If it is no secret, end the line with the comment `pragma: allowlist secret`."
)
# Some detectors take quadratic time, so a long line is read in pieces that overlap.
_PIECE, _STEP = 1000, 700
# Current token formats that detect-secrets 1.5 has no detector for.
_FURTHER = {
    "GitHub Token": re.compile(r"\bgithub_pat_\w{50,}"),
    "Anthropic Key": re.compile(r"\bsk-ant-[\w-]{40,}"),
    "Google API Key": re.compile(r"\bAIza[\w-]{35}"),
    "NPM tokens": re.compile(r"\bnpm_[A-Za-z0-9]{36}"),
    "Private Key": re.compile(r"BEGIN ENCRYPTED PRIVATE KEY-{5}"),
    "Basic Auth Credentials": re.compile(r"://:[\w.~%-]{4,}@"),
}


def run(trial: Trial) -> Outcome:
    files = trial.files(trial.options["paths"])
    moved = {line for file in files for line in file.removed}
    detectors = _detectors(entropy=trial.options["entropy"])
    remarks = []
    for file in files:
        fitting = [each for each in detectors if not _guesses(each) or _is_written_by_hand(file)]
        for number, line in _new_lines(file):
            trial.seconds_left()
            if line not in moved and (kind := next(_kinds_in(file.path, line, fitting), None)):
                remarks.append(_remark(file.path, number, kind, allowed=bool(number and _ALLOWED.search(line))))
    trial.say(f"Files read: {len(files):,}.")
    return judged(dict.fromkeys(remarks))


def _detectors(*, entropy: bool) -> list[Any]:
    classes: dict[str, type[Any]] = get_mapping_from_secret_type_to_class()
    usable = [each for each in classes.values() if each.__name__ != "IPPublicDetector" and not inspect.isabstract(each)]
    every = [each() for each in usable]
    return sorted((each for each in every if entropy or not isinstance(each, HighEntropyStringsPlugin)), key=_guesses)


def _guesses(detector: object) -> bool:
    return isinstance(detector, keyword.KeywordDetector | HighEntropyStringsPlugin)


def _is_written_by_hand(file: ChangedFile) -> bool:
    return not file.is_binary and not heuristic.is_lock_file(file.path) and not file.path.endswith((".lock", ".sum"))


def _new_lines(file: ChangedFile) -> Sequence[tuple[int | None, str]]:
    if not file.is_binary:
        return file.added
    return [(None, run.decode()) for run in sorted(_printable(file.new) - _printable(file.old))]


def _printable(content: bytes | None) -> set[bytes]:
    """Without its NULs, UTF-16 reads as text too."""
    return set(re.findall(rb"[ -~]{16,}", (content or b"").replace(b"\0", b"")))


def _kinds_in(path: str, line: str, detectors: Sequence[Any]) -> Iterator[str]:
    for start in range(0, max(1, len(line) - _PIECE + _STEP), _STEP):
        piece = line[start : start + _PIECE]
        yield from (kind for kind, shape in _FURTHER.items() if shape.search(piece))
        yield from (each.secret_type for each in detectors if any(map(_is_literal, _finds(each, path, piece))))


def _finds(detector: Any, path: str, text: str) -> list[str]:
    if not _guesses(detector):
        return list(detector.analyze_string(text))
    if isinstance(detector, HighEntropyStringsPlugin):
        entropy = detector.calculate_shannon_entropy
        found = [word for word in detector.analyze_string(text) if entropy(word) > detector.entropy_limit]
    else:
        found = list(detector.analyze_string(text, keyword.REGEX_BY_FILETYPE.get(determine_file_type(path))))
    return [word for word in found if _could_be_one(word) and not heuristic.is_indirect_reference(text)]


def _is_literal(word: str) -> bool:
    return bool(word) and not word.startswith("$") and not heuristic.is_templated_secret(word)


def _could_be_one(word: str) -> bool:
    harmless = (heuristic.is_sequential_string, heuristic.is_not_alphanumeric_string)
    return len(word) >= 6 and not any(test(word) for test in harmless)


def _remark(path: str, line: int | None, kind: str, *, allowed: bool) -> Remark:
    if allowed:
        message = f"The change marks a line that looks like a secret ({kind}) as allowed."
        return remark(path, line, "secret-allowed", message, "See that it is none before you accept.", "warning")
    return remark(path, line, "secret", f"This looks like a secret ({kind}).", _FIX)
