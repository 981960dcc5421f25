"""Projects that only have a makefile."""

import re

from changeloop.contract.detect.ecosystem import Check, Ecosystem
from changeloop.contract.detect.folder import Folder

MANIFESTS = ("GNUmakefile", "makefile", "Makefile")


def detect(folder: Folder) -> Ecosystem:
    rules = re.findall(r"^([\w -]+)::?(?![:=])", folder.text(folder.has(*MANIFESTS)[0]), re.MULTILINE)
    targets = " ".join(rules).split()
    check = next((Check(f"make {name}") for name in ("test", "tests", "check") if name in targets), None)
    suggestions = {"lint": "make lint"} if "lint" in targets else {}
    return Ecosystem("make", check, has_tests=bool(check), suggestions=suggestions)
