"""Taking secrets out of text before it is kept.

Each built-in expression starts only where its own run of characters starts, or is bounded, so the time is linear.
"""

import os
import re
from collections.abc import Iterable

MASK = "[redacted]"

_SHORTEST_SECRET = 6
_START = r"(?<![\w-])"
_PREFIXES = r"gh[pousr]_|github_pat_|gl(?:pat|dt|rt|ft|ptt|cbt)-|xox[abposr]-|sk-|[sr]k_live_|pypi-|AIza|sq0csp-"
_SHAPES = (
    r"\b(?:AKIA|ASIA|ABIA|ACCA)[0-9A-Z]{16}\b",
    rf"\b(?:{_PREFIXES})[\w-]{{20,}}",
    r"\bnpm_[A-Za-z0-9]{30,}",
    rf"{_START}eyJ[\w-]{{8,}}+\.[\w-]{{8,}}+\.[\w-]*",
    r"\bSG\.[\w-]{22}\.[\w-]{43}",
    r"\bAKC[A-Za-z0-9]{40,}",
    r"\b(?:AC|SK)[a-f0-9]{32}\b",
    r"\b[0-9a-f]{32}-us\d{1,2}\b",
    r"\b\d{8,10}:[\w-]{35}\b",
    rf"{_START}[MNO][\w-]{{23,25}}\.[\w-]{{6}}\.[\w-]{{27,}}",
    r"(?<=hooks\.slack\.com/services/)[\w/]+",
)
_LABELS = r"(?:password|passwd|secret|token|(?:api|access|account|private|secret)[_-]?key)"
_AFTER_A_LABEL = (
    r"(://[^\s/:@]{0,100}+:)[^\s/@]{1,200}+(?=@)",
    r"(?i)(\b(?:bearer|authorization:\s{0,3}(?:basic|token))\s{1,3})[\w.~+/=-]{8,}",
    rf"(?i)({_LABELS}=[\"']?)(?!\$|\[redacted|\[\$)[^\s\"'&;\\]{{6,}}",
    rf"(?i)({_LABELS}[\"']?[ \t]{{0,8}}[:=][ \t]{{0,8}}[\"'])(?!\$|\[redacted|\[\$)[^\s\"'\\]{{6,200}}+(?=[\"'])",
    r"((?:PASSWORD|SECRET|TOKEN|_KEY): )(?!\$|\[redacted|\[\$)[^\s\"'\\]{8,}",
)
# To its end line, or as far as there is anything that could be part of one: output may be cut short.
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
    r"(?:(?:(?!-----)[\s\S]){0,16000}+-----END [A-Z0-9 ]{0,40}-----|(?:(?:\s|\\[rn])++[A-Za-z0-9+/=]{16,}+)*+)"
)
BUILT_IN = dict.fromkeys((_PRIVATE_KEY, *_SHAPES), MASK) | dict.fromkeys(_AFTER_A_LABEL, rf"\1{MASK}")
# Every match of those holds one of these. The hook is spared compiling them all for a command that holds none.
_HINT = r"[\w.-]{20}|-----BEGIN|://|slack|(?i:passw|secret|token|key|bearer|authorization)"


def without_patterns(text: str, patterns: Iterable[str]) -> str:
    """`patterns` are the project's own regular expressions, whose speed is the project's affair."""
    for pattern in patterns:
        text = re.sub(pattern, lambda found: MASK if found[0] else "", text)
    return text


def redact(text: str, patterns: Iterable[str] = ()) -> str:
    if re.search(_HINT, text):
        for shape, mask in BUILT_IN.items():
            text = re.sub(shape, mask, text)
    return without_patterns(text, patterns)  # last, since masking part of a token would hide its shape


class Redactor:
    """Takes out what `redact` does, and the values of the named environment variables."""

    def __init__(self, patterns: Iterable[str] = (), variables: Iterable[str] = ()) -> None:
        self._patterns = list(patterns)
        masks = {os.environ.get(name, ""): f"[${name}]" for name in variables}
        longest_first = sorted(masks, key=len, reverse=True)  # one value may hold another
        self._masks = {value: masks[value] for value in longest_first if len(value) >= _SHORTEST_SECRET}

    def __call__(self, text: str) -> str:
        for value, mask in self._masks.items():
            text = text.replace(value, mask)
        return text and redact(text, self._patterns)
