"""What a proof costs beside a plain run of the suite: `uv run python -m benchmarks.cost [REPOSITORY]`."""

import argparse
import os
import tempfile
from pathlib import Path

from benchmarks.cost import commits, shop
from benchmarks.speed.repositories import use_private_settings


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.cost", description=__doc__)
    parser.add_argument("repository", nargs="?", type=Path, help="replay the commits of this Python project")
    parser.add_argument("--commits", type=int, default=20, help="how many of them")
    parser.add_argument("--rounds", type=int, default=3, help="without a repository: the fixes for each row")
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory(prefix="cl-cost-") as temporary:
        folder = Path(temporary).resolve()
        use_private_settings(folder)
        if options.repository:
            commits.replay(options.repository.resolve(), folder / "project", options.commits)
        else:
            shop.measure(folder, options.rounds)


if __name__ == "__main__":
    main()
