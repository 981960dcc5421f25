"""`cl change new` with the setup that `cl init` writes: `uv run python -m benchmarks.setup REPOSITORY`.

It works on a clone, and needs the project's package registry.
"""

import argparse
import itertools
import os
import shutil
import tempfile
import time
from pathlib import Path

import yaml

from benchmarks.speed.repositories import CL, run
from benchmarks.speed.timing import Command, medians


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    for role, (field, value) in itertools.product(("AUTHOR", "COMMITTER"), (("NAME", "B"), ("EMAIL", "b@example.com"))):
        os.environ[f"GIT_{role}_{field}"] = value
    with tempfile.TemporaryDirectory(prefix="cl-setup-") as temporary:
        folder = Path(temporary).resolve()
        root, plain = folder / "measured", folder / "plain"
        for clone in (root, plain):
            run("git", "clone", "-q", arguments.repository.resolve(), clone, cwd=folder)
        run(CL, "init", "--commit", cwd=root)
        script = yaml.safe_load((root / "changeloop.yaml").read_text()).get("setup", {}).get("run", "true")
        run("sh", "-c", script, cwd=plain)  # fills the installer's cache
        started = time.perf_counter()
        run(CL, "change", "new", "first", cwd=root)
        first = time.perf_counter() - started
        new = Command(("sh", "-c", '"$0" change new "later-$$"', CL), root)
        by_hand = Command(("sh", "-c", script), plain, before=lambda: run("git", "clean", "-xdfq", cwd=plain))
        later, setup = medians([new, by_hand], arguments.rounds)
    has_uv = "yes" if shutil.which("uv") else "no"
    print("| uv | first `change new` | each later one | the setup alone |\n|---|---|---|---|")
    print(f"| {has_uv} | {first:.1f} s | {later.ms / 1000:.2f} s | {setup.ms / 1000:.1f} s |")


if __name__ == "__main__":
    main()
