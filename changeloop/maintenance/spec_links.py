"""The links by which `cl init` takes in the specs of an `openspec/` that lies in a subfolder."""

import posixpath
import re
from collections.abc import Iterable

from changeloop.contract import kinds, patterns

_OPENSPEC_FILE = re.compile(r"(.+?)/openspec/(specs/.+\.md|changes/.+\.md|config\.ya?ml|project\.md)")
_SAMPLES = ("test/", "tests/", "testdata/", "fixtures/", "__fixtures__/", "node_modules/", "vendor/", "/openspec/")


def wanted(paths: Iterable[str]) -> dict[str, str]:
    """Each link, with the folder of specs that it stands for. Of several, each is named after its project."""
    found = {path: match[1] for path in paths if (match := _OPENSPEC_FILE.fullmatch(path))}
    samples = set(patterns.select(_SAMPLES, found))
    projects = sorted({project for path, project in found.items() if path not in samples})
    if len(projects) == 1:
        return {kinds.SPECS: f"{projects[0]}/{kinds.SPECS}"}
    return {named_link(f"{project}/{kinds.SPECS}"): f"{project}/{kinds.SPECS}" for project in projects}


def named_link(folder: str) -> str:
    project = folder.removesuffix(f"/{kinds.SPECS}")
    return f"{kinds.SPECS}/{project.replace('/', '-').lstrip('.')}"


def text_of(link: str, folder: str) -> str:
    return posixpath.relpath(f"/{folder}", f"/{posixpath.dirname(link)}")
