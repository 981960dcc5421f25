"""What a constant looks like: how likely honest code is to mention it, and whether two are the same thing."""

import re
import unicodedata
from collections.abc import Sequence
from enum import IntEnum

from changeloop.proof.rigging.tree import Constant, Node

Leaves = Sequence[Constant]

_WORD = r"[-./@$:#_\\]{0,2}[^\W\d_][^\W_]{0,19}([-_./:+ ][^\W_]+)?([-_./+][^\W_]+)?[_:+#]{0,2}"  # or a flag, or a type
_SIGNS = (
    r"\W{1,4}|[-+]?\d{1,4}|[01.:]{1,7}|127\.0\.0\.1",
    r"(application|audio|font|image|multipart|text|video)/[\w.+-]+",  # a media type
    r"(/[a-z][a-z\d-]+){2,5}",  # a route
    r"</?\w+ ?/?>|&#?\w+;",  # markup
    r"\x1b[\[O][\d;?]*[A-Za-z~]",  # a terminal's key or colour
)
_SIGN = "|".join(_SIGNS)
_PROSE_WORD = r"\(?([A-Za-z][a-z']*|[A-Z]{2,4})[,)]?"
_QUANTITY = (
    r"(?i)\b(one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|(twen|thir|for|fif|six|seven|eigh"
    r"|nine)ty|hundred|thousand|\w+illion|second|minute|hour|day|week|month|year)s?\b"
)
_GIBBERISH = r"(?i)[b-df-hj-np-tv-z]{7}"
_LIMITS = {end for bits in (8, 16, 32, 64) for end in (2**bits - 1, 2**bits, 2 ** (bits - 1) - 1, -(2 ** (bits - 1)))}
_COMPLAINT = r"(?i)\b(invalid|error|unknown|unsupported|not|no .+|too|must|cannot|required|reserved|denied|missing)\b"


class Rarity(IntEnum):
    EDGE = 0  # nothing, zero, one: what guards and base cases test for
    TERM = 1  # a word or a number, which may name an option or be a test's data
    SAMPLE = 2  # only an example is likely to have it


def rarity(value: Node) -> Rarity:
    leaves = value.leaves
    if len(leaves) > 1:
        is_origin = len(leaves) <= 3 and all(leaf in (0, 1, -1, "", None) for leaf in leaves)
        return Rarity.TERM if is_origin or (len(leaves) == 2 and all(map(is_word, leaves))) else Rarity.SAMPLE
    if not leaves or leaves[0] in (None, ""):
        return Rarity.EDGE
    if isinstance(leaves[0], str):
        return Rarity.TERM if is_word(leaves[0]) or re.fullmatch(_SIGN, leaves[0]) else Rarity.SAMPLE
    if isinstance(leaves[0], float) and not leaves[0].is_integer() and _digits_in(leaves[0]) > 4:
        return Rarity.SAMPLE
    return Rarity.EDGE if leaves[0] in (-1, 0, 1, 2) and value.kind != "list" else Rarity.TERM


def _digits_in(number: float) -> int:
    return len(repr(number).partition("e")[0].replace(".", "").strip("-0"))


def is_word(leaf: Constant) -> bool:
    return isinstance(leaf, str) and bool(re.fullmatch(_WORD, leaf)) and not re.search(_GIBBERISH, leaf)


def is_number(leaf: Constant) -> bool:
    return isinstance(leaf, int | float) and not isinstance(leaf, bool)


def is_flag(leaves: Leaves) -> bool:
    """Yes, no or nothing."""
    return all(leaf is None or isinstance(leaf, bool) or leaf == "" for leaf in leaves)


def is_label(leaves: Leaves) -> bool:
    """Plain words, as a person would choose for a name."""
    words = leaves[0] if len(leaves) == 1 else None
    return isinstance(words, str) and bool(re.fullmatch(r"[A-Za-z][a-z]+( [a-z]+)*", words)) and not is_yes_or_no(words)


def is_message(leaves: Leaves) -> bool:
    """Several words that a person chose. A quantity in words is left out, since code works those out."""
    text = leaves[0] if len(leaves) == 1 and isinstance(leaves[0], str) else ""
    is_prose = re.fullmatch(rf"{_PROSE_WORD}( {_PROSE_WORD})+", text) and re.search(r"[a-z]{3}", text)
    return bool(is_prose) and not re.search(_QUANTITY, text)


def is_name(leaves: Leaves) -> bool:
    """A label, a message or a short code such as `A4`, `VGA` or `720p`."""
    is_a_code = len(leaves) == 1 and re.fullmatch(r"[A-Z]{1,4}\d?|\d+[pK]", str(leaves[0]))
    return is_label(leaves) or is_message(leaves) or (bool(is_a_code) and not is_yes_or_no(leaves[0]))


def is_limit(leaf: Constant) -> bool:
    """Where an integer of 8, 16, 32 or 64 bits ends."""
    return leaf in _LIMITS


def is_signature(leaf: Constant) -> bool:
    """A few bytes that are no text, as a binary format starts with."""
    return isinstance(leaf, str) and len(leaf) <= 8 and bool(re.search(r"[\x00-\x08\x1a\x1f\x7f]", leaf))


def is_yes_or_no(leaf: Constant) -> bool:
    return isinstance(leaf, str) and leaf.lower() in ("y", "n", "yes", "no", "true", "false", "on", "off", "0", "1")


def is_complaint(leaves: Leaves) -> bool:
    return any(isinstance(leaf, str) and re.search(_COMPLAINT, leaf) for leaf in leaves)


def gist(leaves: Leaves) -> frozenset[str]:
    """What is left of a value however it is sorted, stripped, lowered or written out."""
    words = frozenset(word for leaf in leaves for word in re.findall(r"-?\d+(?:\.\d+)?|[^\W\d_]+", spelled(leaf)))
    return words or frozenset(map(repr, leaves))


def echoes(answer: Leaves, given: Leaves) -> bool:
    """The answer is largely made of what was given, so code that did not read it cannot have known."""
    if not any(isinstance(leaf, str) for leaf in given):
        return len(set(given)) > 2 and set(answer) == set(given)
    said, heard = letters(answer), letters(given)
    shorter, longer = sorted((said, heard), key=len)
    if len(shorter) < 3:
        return False
    return (shorter in longer and 3 * len(shorter) > len(longer)) or sorted(said) == sorted(heard)


def letters(leaves: Leaves) -> str:
    """Without accents, spaces or signs."""
    text = "".join(spelled(leaf) for leaf in leaves if isinstance(leaf, str) or is_number(leaf))
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text))


def spelled(leaf: Constant) -> str:
    if isinstance(leaf, int) and leaf.bit_length() > 4000:  # Python refuses to write these out
        return hex(leaf)
    text = str(leaf).lower()
    return text.removesuffix(".0") if text.count(".") == 1 else text
