"""Eight checks that only wait, on 1, 2 and 4 workers: `uv run python -m benchmarks.cluster`."""

import os
import tempfile
from pathlib import Path

import yaml
from distributed import LocalCluster

from benchmarks.speed import repositories
from benchmarks.speed.repositories import CL, run
from benchmarks.speed.timing import Command, medians

WAIT_SECONDS = 3
LOOPBACK = "127.0.0.1:0"


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="cl-cluster-") as temporary:
        folder = Path(temporary).resolve()
        (folder / ".gitconfig").write_text("[user]\nname = B\nemail = b@example.com\n")
        os.environ["HOME"] = str(folder)
        root = repositories.build(folder / "waiting", 200)
        sandbox = repositories.open_change(root, "measured")
        checks = {part: {"run": f"sleep {WAIT_SECONDS}"} for part in repositories.PARTS[:8]}
        (root / "changeloop.yaml").write_text(yaml.safe_dump({"version": 1, "checks": checks}))
        run("git", "commit", "-qam", "Wait", cwd=root)
        print("| workers | `cl prove --on` | waiting alone |\n|---|---|---|")
        for workers in (1, 2, 4):
            places = {
                "dashboard_address": LOOPBACK,
                "worker_dashboard_address": LOOPBACK,
                "local_directory": folder / "workers",
            }
            with LocalCluster(n_workers=workers, threads_per_worker=1, host="127.0.0.1", **places) as cluster:
                [cost] = medians([Command((CL, "prove", "--rerun", "--on", cluster.scheduler_address), sandbox)], 1)
            print(f"| {workers} | {cost.ms / 1000:.1f} s | {8 * WAIT_SECONDS / workers:.0f} s |", flush=True)


if __name__ == "__main__":
    main()
