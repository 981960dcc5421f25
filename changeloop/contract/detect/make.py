"""Projects that only have a makefile."""

import re

from changeloop.contract.detect.ecosystem import Check, Ecosystem
from changeloop.contract.detect.folder import Folder

MANIFESTS = ("GNUmakefile", "makefile", "Makefile")


def detect(folder: Folder) -> Ecosystem:
    rules = re.findall(r"^([\w -]+)::?(?![:=])", folder.text(folder.has(*MANIFESTS)[0]), re.MULTILINE)
    targets = " ".join(rules).split()
    target = next((name for name in ("test", "tests", "check") if name in targets), None)
    return Ecosystem(
        "make",
        Check(f"make {target}") if target else None,
        has_tests=bool(target),
        suggestions={"lint": "make lint"} if "lint" in targets else {},
    )
