"""Bytes to lines and back, and the little Markdown that OpenSpec knows: fences and headings."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from changeloop.errors import Problem

SIZE_LIMIT = 8 * 1024 * 1024
LINE_LIMIT = 250_000  # time and memory follow lines, and a line can be one byte

OURS_MARKER = "<<<<<<< this change"
THEIRS_MARKER = ">>>>>>> target"

FENCE = re.compile(r"\s*(`{3,}|~{3,})")
HEADING = re.compile(r"(#{1,6})\s")
CONFLICT_MARKER = re.compile(r"(<{7}|>{7})( |$)")


class Line(NamedTuple):
    number: int
    text: str
    fenced: bool

    @property
    def level(self) -> int:
        """The depth of the heading on this line, or 0."""
        match = None if self.fenced else HEADING.match(self.text)
        return len(match[1]) if match else 0

    @property
    def title(self) -> str:
        return self.text.lstrip("#").strip()


def decode(content: bytes) -> str:
    return content.decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n")


def encode(text: str, like: bytes | None) -> bytes:
    """Encode with the line ending that `like` mostly uses."""
    if like and b"\r\n" in like and 2 * like.count(b"\r\n") >= like.count(b"\n"):
        text = text.replace("\n", "\r\n")
    return text.encode("utf-8", "replace")


def scan(text: str, first: int = 1) -> list[Line]:
    lines = []
    fence = ""
    for number, line in enumerate(text.split("\n"), first):
        lines.append(Line(number, line, bool(fence or FENCE.match(line))))
        if lines[-1].fenced:
            fence = _fence_after(line, fence)
    return lines


def _fence_after(line: str, fence: str) -> str:
    match = FENCE.match(line)
    if not match:
        return fence
    if not fence:
        return match[1]
    return "" if match[1].startswith(fence) and match[1] == line.strip() else fence


def unclosed_fence(lines: Iterable[Line]) -> int | None:
    """The line that opens a fence which never ends."""
    fence, opened = "", None
    for line in lines:
        if line.fenced:
            opened = opened if fence else line.number
            fence = _fence_after(line.text, fence)
    return opened if fence else None


def commented(lines: Iterable[Line]) -> Iterator[Line]:
    """The lines that a reader does not see, since an HTML comment starts above them and ends on or below them."""
    inside: list[Line] | None = None
    for line in lines:
        if inside is not None:
            inside.append(line)
            if "-->" in line.text:
                yield from inside
                inside = None
        elif not line.fenced and line.text.lstrip().startswith("<!--") and "-->" not in line.text:
            inside = []


def joined(lines: Iterable[Line]) -> str:
    return "\n".join(line.text for line in lines).rstrip()


def squeeze(text: str) -> str:
    """Shrink each run of empty lines outside fences to one."""
    if "\n\n\n" not in text:
        return text
    kept: list[str] = []
    for line in scan(text):
        if line.text or line.fenced or kept[-1:] != [""]:
            kept.append(line.text)
    return "\n".join(kept)


def marked(ours: str, theirs: str) -> str:
    return "\n".join(part for part in (OURS_MARKER, ours, "=======", theirs, THEIRS_MARKER) if part)


def too_large(content: bytes) -> bool:
    return len(content) > SIZE_LIMIT or max(content.count(b"\n"), content.count(b"\r")) > LINE_LIMIT


def unreadable(file: str, content: bytes) -> list[Problem]:
    """Why the file cannot be parsed at all, if there is a reason."""
    if too_large(content):
        message = f"the file is past the size limit of {SIZE_LIMIT >> 20} MiB or {LINE_LIMIT:,} lines"
        return [Problem(file, 1, message, "Split it into smaller files.")]
    if content.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\0" in content:
        return [Problem(file, 1, "the file is UTF-16 or binary, not UTF-8 text", "Save it as UTF-8.")]
    try:
        content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        return [Problem(file, line, f"byte 0x{content[error.start]:02x} is not valid UTF-8", "Save the file as UTF-8.")]
    return leftover_markers(file, content)


def leftover_markers(file: str, content: bytes) -> list[Problem]:
    if b"<<<<<<<" not in content and b">>>>>>>" not in content:
        return []
    # A fenced marker may be an example, unless it is the one that a sync writes.
    markers = []
    for line in scan(decode(content)):
        if line.text in (OURS_MARKER, THEIRS_MARKER) or (not line.fenced and CONFLICT_MARKER.match(line.text)):
            markers.append(line)
    openings = [line for line in markers if line.text.startswith("<")]
    fix = "Keep the wording that should stand, and delete the <<<<<<<, ======= and >>>>>>> lines."
    return [Problem(file, line.number, "a conflict marker is left in the file", fix) for line in openings or markers]
