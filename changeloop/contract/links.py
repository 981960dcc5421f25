"""What gives a tracked path its bytes from outside itself: a link's target, and git's attributes."""

import os
import posixpath
import re
from collections.abc import Mapping, Sequence

from changeloop.contract import patterns
from changeloop.git import trees
from changeloop.store import records
from changeloop.store.project import Project
from changeloop.store.records import Json


def targets_of(project: Project, entries: Mapping[str, trees.Entry]) -> dict[str, str]:
    """Where each link among the entries leads, from the root. Outside the tree, that starts with `/` or `..`."""
    texts = trees.read(project.git, {path: entry for path, entry in entries.items() if entry.mode == trees.LINK_MODE})
    return {
        path: posixpath.normpath(posixpath.join(posixpath.dirname(path), os.fsdecode(text)))
        for path, text in texts.items()
    }


def leaves_the_tree(target: str) -> bool:
    return target.partition("/")[0] in ("", "..")


def digest_beyond(project: Project, tree: str, inputs: Sequence[str]) -> str:
    def work_out() -> str:
        found = project.remember(("links and attributes", tree), lambda: _links_and_attributes(project, tree))
        links: dict[str, str] = found["links"]
        reached = {links[path] for path in patterns.select(inputs, links)}
        while more := {target for path, target in links.items() if _touches(path, reached)} - reached:
            reached |= more
        inside = sorted(target for target in reached if not leaves_the_tree(target))
        return records.digest(
            found["attributes"], inside and trees.ids_at(project.git, tree, inside), "." in inside and tree
        )

    return project.remember(("beyond", tree, inputs), work_out)


def _touches(link: str, reached: set[str]) -> bool:
    return any(f"{link}/".startswith(f"{path}/") or path.startswith(f"{link}/") for path in reached)


def _links_and_attributes(project: Project, tree: str) -> Json:
    """Searched as bytes, since parsing every row of a large tree would be slow."""
    rows = b"\0" + project.git.start("ls-tree", "-rz", "--full-tree", tree).succeed().out
    links = re.findall(rb"\x00120000 blob (\w+)\t([^\x00]+)", rows)
    ends = (found.end() for found in re.finditer(rb"\.gitattributes(?=\x00)", rows))
    attributes = [os.fsdecode(rows[rows.rindex(b"\0", 0, end) + 1 : end]) for end in ends]
    entries = {os.fsdecode(path): trees.Entry(trees.LINK_MODE, blob.decode()) for blob, path in links}
    return {"links": targets_of(project, entries), "attributes": attributes}
