"""Builds the repositories and prints the table of docs/performance.md: `uv run python -m benchmarks.speed`."""

import argparse
import compileall
import itertools
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import changeloop
from benchmarks.speed import repositories
from benchmarks.speed.repositories import CL, PARTS, open_change, run
from benchmarks.speed.timing import Command, medians, settle

PEERS = ("turbo@2.11.14", "cc-safety-net@2.4.5")
PYTHON = (sys.executable, "-c", "pass")
# A denial, so that the ledger entry is part of the cost. The hooks judge it as text: it is never run.
COMPOUND = "cd part0 && grep -rn File . | sort | head -5 > ../found.txt; git add -A && git push --force origin main"

Row = tuple[str, str, str, str, bool]


class Benchmark:
    def __init__(self, folder: Path, rounds: int) -> None:
        self.folder, self.rounds = folder, rounds
        [binary] = folder.glob("node_modules/@turbo/*/bin/turbo")
        self.turbo = (binary, "run", *PARTS)
        self.safety_net = (folder / "node_modules/.bin/cc-safety-net", "hook", "--claude-code")

    def repository(self, name: str, files: int) -> Path:
        with ProcessPoolExecutor(1) as apart:  # a child's peak memory starts at its parent's, which must stay small
            return apart.submit(repositories.build, self.folder / name, files).result()

    def cached(self, files: int, bound: float) -> Iterator[Row]:
        root = self.repository(f"cached-{files}", files)
        sandbox = open_change(root, "measured")
        run(*self.turbo, cwd=root)
        settle()
        run("git", "status", cwd=root)
        commands = [Command((CL, "prove"), sandbox), Command(self.turbo, root), Command(("git", "status"), root)]
        ours, turbo, git = medians(commands, self.rounds)
        is_met = ours.ms <= bound * turbo.ms and ours.megabytes < 150
        peers = f"turbo {turbo.ms:,.0f} ms, `git status` {git.ms:,.0f} ms"
        target = f"{ours.ms / turbo.ms:.2f} of turbo (at most {bound})"
        yield f"cached `prove`, {files:,} files", f"{ours.ms:,.0f} ms, {ours.megabytes:.0f} MB", peers, target, is_met

    def edit(self) -> Iterator[Row]:
        root = self.repository("edit", 20_000)
        sandbox, numbers = open_change(root, "measured"), itertools.count()

        def editing(folder: Path, words: tuple[object, ...]) -> Command:
            return Command(words, folder, before=lambda: (folder / "part3/d0/f3.txt").write_text(f"{next(numbers)}\n"))

        settle()
        run("git", "status", cwd=root)
        ours, turbo = medians([editing(sandbox, (CL, "prove")), editing(root, self.turbo)], self.rounds)
        editing(sandbox, ()).before()
        ran = sum(not check["reused"] for check in json.loads(run(CL, "prove", "--json", cwd=sandbox))["checks"])
        target = f"{ours.ms / turbo.ms:.2f} of turbo (at most 1.5), {ran} check runs"
        yield (
            "`prove` after one edit, 20,000 files",
            f"{ours.ms:,.0f} ms",
            f"turbo {turbo.ms:,.0f} ms",
            target,
            ours.ms <= 1.5 * turbo.ms and ran == 1,
        )

    def hook(self) -> Iterator[Row]:
        sandbox = open_change(self.repository("hook", 200), "measured")
        commands = [_hook(sandbox), _hook(sandbox)._replace(words=self.safety_net), Command(PYTHON, sandbox)]
        ours, peer, python = (cost.ms for cost in medians(commands, 3 * self.rounds))
        target = f"{ours / python:.1f} of Python (at most 4), {ours / peer:.2f} of the peer (at most 0.7)"
        peers = f"`python -c pass` {python:.0f} ms, cc-safety-net {peer:.0f} ms"
        yield "`hook` on a compound command", f"{ours:.0f} ms", peers, target, ours <= min(4 * python, 0.7 * peer)

    def landing(self) -> Iterator[Row]:
        root, name = self.repository("landing", 20_000), _Next(f"change-{number}" for number in itertools.count())
        sandboxes, plain = root.with_name("landing.sandboxes"), self.folder / "plain"
        adding = Command(("git", "worktree", "add", "-q", "--detach", plain), root, before=os.sync)
        commands = [
            adding._replace(after=lambda: run("git", "worktree", "remove", plain, cwd=root)),
            Command((CL, "change", "new", name), root, before=name.advance),
            Command((CL, "land", name), root, before=lambda: _made_ready(sandboxes / str(name))),
            Command(PYTHON, root),
        ]
        git, new, land, python = (cost.ms for cost in medians(commands, max(3, self.rounds // 2)))
        bound = git + 30 * python
        peers = f"`git worktree add` {git:,.0f} ms, `python -c pass` {python:.0f} ms"
        yield "`change new`, 20,000 files", f"{new:,.0f} ms", peers, f"at most {bound:,.0f} ms", new <= bound
        yield (
            "`land`, all reused, 20,000 files",
            f"{land:,.0f} ms",
            "",
            f"{land / new:.2f} of `change new` (at most 1.5)",
            land <= 1.5 * new,
        )

    def aged(self) -> Iterator[Row]:
        young, old = self.repository("young", 2000), self.repository("old", 2000)
        with ProcessPoolExecutor(1) as apart:
            apart.submit(repositories.age, old).result()
        sandboxes = [open_change(root, "measured") for root in (old, young)]
        settle()
        for name, command in (
            ("hook", _hook),
            ("status ID", _status),
            ("prove", lambda at: Command((CL, "prove"), at)),
        ):
            aged, new = (cost.ms for cost in medians([command(sandbox) for sandbox in sandboxes], 3 * self.rounds))
            yield (
                f"`{name}`, long history",
                f"{aged:.0f} ms",
                f"a new repository {new:.0f} ms",
                f"{aged / new:.2f} of new (at most 1.2)",
                aged <= 1.2 * new,
            )


class _Next:
    """A word of a command that is another in each round."""

    def __init__(self, words: Iterator[str]) -> None:
        self._words, self._word = words, ""

    def advance(self) -> None:
        os.sync()
        self._word = next(self._words)

    def __str__(self) -> str:
        return self._word


def _made_ready(sandbox: Path) -> None:
    repositories.work_on(sandbox, sandbox.name)
    settle()
    run(CL, "status", cwd=sandbox)


def _status(sandbox: Path) -> Command:
    return Command((CL, "status", "measured"), sandbox)


def _hook(sandbox: Path) -> Command:
    event = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(sandbox), "tool_name": "Bash"}
    return Command((CL, "hook", "claude"), sandbox, json.dumps(event | {"tool_input": {"command": COMPOUND}}).encode())


ROWS = {
    "cached-2k": lambda benchmark: benchmark.cached(2_000, 1.5),
    "cached-20k": lambda benchmark: benchmark.cached(20_000, 0.5),
    "cached-100k": lambda benchmark: benchmark.cached(100_000, 0.33),
    "edit": Benchmark.edit,
    "hook": Benchmark.hook,
    "landing": Benchmark.landing,
    "aged": Benchmark.aged,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"only some of: {', '.join(ROWS)}")
    parser.add_argument("--rounds", type=int, default=11)
    options = parser.parse_args()
    compileall.compile_dir(Path(changeloop.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory(prefix="cl-speed-") as temporary:
        folder = Path(temporary).resolve()
        run("npm", "install", "--prefix", folder, "--no-audit", "--no-fund", *PEERS, cwd=folder)
        (folder / ".gitconfig").write_text("[user]\nname = B\nemail = b@example.com\n[gc]\nauto = 0\n")
        os.environ |= {"HOME": str(folder), "TURBO_TELEMETRY_DISABLED": "1", "TURBO_NO_UPDATE_NOTIFIER": "1"}
        benchmark = Benchmark(folder, options.rounds)
        print("| work | cl | beside it | against the target | |\n|---|---|---|---|---|")
        for name in options.rows or ROWS:
            for *cells, is_met in ROWS[name](benchmark):
                print(f"| {' | '.join(cells)} | {'met' if is_met else '**missed**'} |", flush=True)


if __name__ == "__main__":
    main()
