"""Getting a change's snapshot back from its landed commit, so that a fresh clone can judge it again.

Most of the snapshot follows from the commit. The rest, such as a file that was merged three ways, is kept in
proof.json as a patch, which is empty for most changes.
"""

import base64
import tempfile
import zlib
from pathlib import Path

from changeloop.contract import kinds
from changeloop.contract.spec_files import SpecFiles
from changeloop.git import trees
from changeloop.git.process import Git

_LARGEST_PATCH = 64 << 20


def likely_snapshot(git: Git, change_id: str, *, base: str, onto: str, tree: str, archive: str) -> str:
    folder = kinds.contract_folder(change_id)
    landed = {path: sides.new for path, sides in trees.differences(git, onto, tree).items()}
    archived = [path for path in landed if path.startswith(f"{archive}/")]
    contract = {folder + path.removeprefix(archive): landed[path] for path in archived}
    contract.pop(f"{folder}/proof.json", None)
    deltas = [path.removeprefix(f"{folder}/specs/") for path in contract if path.startswith(f"{folder}/specs/")]
    merged_specs = SpecFiles(git, onto).edits(dict.fromkeys(deltas)) if deltas else {}
    outside = (path for path in landed if not path.startswith(f"{archive}/") and not path.endswith("/proof.json"))
    work = {path: landed[path] for path in outside if path not in merged_specs}
    return trees.edited(git, base, work | contract)


def remainder(git: Git, likely: str, snapshot: str) -> str | None:
    if likely == snapshot:
        return None
    flags = ("-r", "-p", "-U0", "--binary", "--no-renames", "--no-ext-diff", "--no-textconv")
    return base64.b64encode(zlib.compress(git.start("diff-tree", *flags, likely, snapshot).succeed().out)).decode()


def with_remainder(git: Git, likely: str, patch: str | None) -> str:
    if not patch:
        return likely
    with tempfile.TemporaryDirectory(prefix="cl-") as folder:
        indexed = git.with_index(Path(folder, "index"))
        indexed.run("read-tree", likely)
        text = zlib.decompressobj().decompress(base64.b64decode(patch), _LARGEST_PATCH)
        indexed.run("apply", "--cached", "--unidiff-zero", "--whitespace=nowarn", stdin=text)
        return indexed.run("write-tree")
