"""Taking secrets out of text before it is kept."""

import re

MASK = "[redacted]"

_SHAPES = (
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[\s\S]{0,8000}?-----END [A-Z ]{0,30}PRIVATE KEY-----",
    r"\b(?:AKIA|ASIA)[0-9A-Z]{16}\b",
    r"\b(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|sk-|[sr]k_live_|npm_|pypi-|AIza)[\w-]{20,}",
    r"\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}",
)
_AFTER_A_LABEL = (
    r"(://[^\s/:@]{0,100}:)[^\s/@]{1,200}(?=@)",
    r"(?i)(\b(?:bearer|authorization:\s{0,3}(?:basic|token))\s{1,3})[\w.~+/=-]{8,}",
    r"(?i)((?:password|passwd|secret|token|api[_-]?key|access[_-]?key)=[\"']?)[^\s\"'&;]{6,}",
)


def redact(text: str) -> str:
    for shape in _SHAPES:
        text = re.sub(shape, MASK, text)
    for shape in _AFTER_A_LABEL:
        text = re.sub(shape, rf"\1{MASK}", text)
    return text
