"""The files that a patch in the `apply_patch` format touches."""

from collections.abc import Iterator

from changeloop.guard.effects import DELETE, WRITE

_HEADERS = {"*** Add File": WRITE, "*** Update File": WRITE, "*** Move to": WRITE, "*** Delete File": DELETE}


def files_of_patch(patch: str) -> Iterator[tuple[str, str]]:
    for line in patch.split("\n"):
        header, _, path = line.strip().partition(":")
        if header in _HEADERS:
            yield _HEADERS[header], path.strip()
