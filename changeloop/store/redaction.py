"""Taking secrets out of text before it is kept.

Each built-in expression starts only where its own run of characters starts, or is bounded, so the time is linear.
"""

import html
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from urllib.parse import quote, quote_plus

MASK = "[redacted]"

_SHORTEST_SECRET = 6
_UNLIKE_A_WORD = r"\d.*[A-Za-z]|[A-Za-z].*\d.*\d|.{20}"
_PLAIN = r"(?a)\w[\w .-]*\w"
_UTF_16 = r"(?:[^\0]\0){5,}+[^\0]?"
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
    """Takes out what `redact` does, and some known values, each of which has a mask that says where it came from."""

    def __init__(
        self,
        patterns: Iterable[str] = (),
        secrets: Mapping[str, str] = {},
        public: Callable[[Collection[str]], set[str]] = lambda _: set(),
    ) -> None:
        """`public` picks those values with the plain mask that are no secret. It is asked when a text has them."""
        self._patterns, self._public = list(patterns), public
        self._masks = {form: mask for value, mask in secrets.items() for form in _forms_of(value)}
        self._is_public: dict[str, bool] = {}
        self._lengths: dict[str, set[int]] = {}  # of the values that start alike
        for value in self._masks:
            self._lengths.setdefault(value[:_SHORTEST_SECRET], set()).add(len(value))
        letters = (re.escape("".join(set(column))) for column in zip(*self._lengths, strict=True))
        self._possible_start = "(?=({}))".format("".join(f"[{each}]" for each in letters))

    def __call__(self, text: str) -> str:
        return text and redact(self.without_values(text), self._patterns)

    def without_values(self, text: str, like: str = "") -> str:
        """Only the known values, or those of them in which the expression `like` finds something."""
        if not self._masks:
            return text
        if "\0" in text:
            text = re.sub(_UTF_16, self._without_wide_values, text)
        found = [(start, value) for start, value in self._occurrences(text) if re.search(like, value)]
        if new := {value for _, value in found if value not in self._is_public and self._masks[value] == MASK}:
            self._is_public |= dict.fromkeys(new, False) | dict.fromkeys(self._public(new), True)
        parts: list[str] = []
        end = 0
        for start, value in found:
            if start + len(value) > end and not self._is_public.get(value):
                parts += (text[end:start], self._masks[value])
                end = start + len(value)
        return "".join(parts) + text[end:]

    def without_tokens(self, text: str) -> str:
        """Only the values that cannot be ordinary words, for text that must stay recognisable, such as a name."""
        return self.without_values(text, _UNLIKE_A_WORD)

    def _occurrences(self, text: str) -> Iterator[tuple[int, str]]:
        """One pass, however many values there are. Of those that start at one place, the longest comes first."""
        for place in re.finditer(self._possible_start, text):
            if lengths := self._lengths.get(place[1]):
                candidates = (text[place.start() : place.start() + length] for length in sorted(lengths, reverse=True))
                yield from ((place.start(), value) for value in candidates if value in self._masks)

    def _without_wide_values(self, run: re.Match[str]) -> str:
        return "\0".join(self.without_values(run[0][::2])) + "\0" * run[0].endswith("\0")


def _forms_of(value: str) -> set[str]:
    """As it is, line by line, and as programs print it: in quotes, in a URL, or in XML."""
    if len(value) >= _SHORTEST_SECRET and re.fullmatch(_PLAIN, value):
        return {value, value.replace(" ", "%20"), value.replace(" ", "+")}
    forms = {line for line in map(str.strip, (value, *value.splitlines())) if len(line) >= _SHORTEST_SECRET}
    for line in list(forms):
        encoded = line.encode(errors="replace")
        forms.update((json.dumps(line)[1:-1], repr(line)[1:-1], repr(encoded)[2:-1]))
        forms.update((quote(encoded, safe=""), quote_plus(encoded), html.escape(line), html.escape(line, quote=False)))
    return forms
