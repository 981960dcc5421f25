"""Builds the repositories and prints the table of docs/performance.md: `uv run python -m benchmarks.speed`."""

import argparse
import compileall
import itertools
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import changeloop
from benchmarks.speed import repositories, suites
from benchmarks.speed.repositories import CL, PARTS, open_change, run
from benchmarks.speed.timing import Command, medians, settle

PEERS = ("turbo@2.11.14", "cc-safety-net@2.4.5")
PYTHON = (sys.executable, "-c", "pass")
# A denial, so that the ledger entry is part of the cost. The hooks judge it as text: it is never run.
COMPOUND = "cd part0 && grep -rn File . | sort | head -5 > ../found.txt; git add -A && git push --force origin main"

AGAINST_BOUND = 1.25

Row = tuple[str, str, str, str, bool]


class Benchmark:
    def __init__(self, folder: Path, rounds: int, other_cl: str) -> None:
        self.folder, self.rounds, self.other_cl = folder, rounds, other_cl
        self.safety_net = (folder / "node_modules/.bin/cc-safety-net", "hook", "--claude-code")

    @property
    def turbo(self) -> tuple[object, ...]:
        [binary] = self.folder.glob("node_modules/@turbo/*/bin/turbo")
        return (binary, "run", *PARTS)

    def repository(self, name: str, files: int) -> Path:
        with ProcessPoolExecutor(1) as apart:  # a child's peak memory starts at its parent's, which must stay small
            return apart.submit(repositories.build, self.folder / name, files).result()

    def against(self, files: int) -> Iterator[Row]:
        """Each cl prepares a repository of its own, so that neither reads what the other has stored."""
        ours = open_change(self.repository(f"ours-{files}", files), "measured")
        theirs = open_change(self.repository(f"other-{files}", files), "measured", self.other_cl)
        settle()
        for name, command in (("cached `prove`", _prove), ("`status ID`", _status), ("`hook`", _hook)):
            this, other = medians([command(ours), command(theirs, self.other_cl)], 3 * self.rounds)
            ratio = this.ms / other.ms
            yield (
                f"{name}, {files:,} files",
                f"{this.ms:,.0f} ms",
                f"the other `cl` {other.ms:,.0f} ms",
                f"{ratio:.2f} of the other (at most {AGAINST_BOUND})",
                ratio <= AGAINST_BOUND,
            )

    def cached(self, files: int, bound: float) -> Iterator[Row]:
        root = self.repository(f"cached-{files}", files)
        sandbox = open_change(root, "measured")
        run(*self.turbo, cwd=root)
        settle()
        run("git", "status", cwd=root)
        commands = [_prove(sandbox), Command(self.turbo, root), Command(("git", "status"), root)]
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
        run(sys.executable, "-m", "benchmarks.speed.history", old, cwd=Path(__file__).parents[2])
        sandboxes = [open_change(root, "measured") for root in (old, young)]
        settle()
        for name, command in (("hook", _hook), ("status ID", _status), ("prove", _prove)):
            aged, new = (cost.ms for cost in medians([command(sandbox) for sandbox in sandboxes], 3 * self.rounds))
            yield (
                f"`{name}`, long history",
                f"{aged:.0f} ms",
                f"a new repository {new:.0f} ms",
                f"{aged / new:.2f} of new (at most 1.2)",
                aged <= 1.2 * new,
            )

    def growth(self) -> Iterator[Row]:
        for name, shape in suites.SHAPES.items():
            folder = self.folder / name.replace(" ", "-")
            sandboxes = [suites.open_change(folder / str(count), shape, count) for count in (50_000, 12_500)]
            for sandbox in sandboxes:
                run(CL, "prove", cwd=sandbox)
            settle()
            large, small = (cost.cpu_ms for cost in medians(list(map(_status, sandboxes)), max(3, self.rounds // 4)))
            yield (
                f"`status`, 50,000 tests, {name}",
                f"{large:,.0f} ms of CPU",
                f"12,500 tests {small:,.0f} ms",
                f"{large / small:.1f} times as long (at most 5)",
                large <= 5 * small,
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


def _prove(sandbox: Path, cl: str = CL) -> Command:
    return Command((cl, "prove"), sandbox)


def _status(sandbox: Path, cl: str = CL) -> Command:
    return Command((cl, "status", "measured"), sandbox)


def _hook(sandbox: Path, cl: str = CL) -> Command:
    event = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(sandbox), "tool_name": "Bash"}
    return Command((cl, "hook", "claude"), sandbox, json.dumps(event | {"tool_input": {"command": COMPOUND}}).encode())


ROWS = {
    "cached-2k": lambda benchmark: benchmark.cached(2_000, 1.5),
    "cached-20k": lambda benchmark: benchmark.cached(20_000, 0.5),
    "cached-100k": lambda benchmark: benchmark.cached(100_000, 0.33),
    "edit": Benchmark.edit,
    "hook": Benchmark.hook,
    "landing": Benchmark.landing,
    "aged": Benchmark.aged,
    "growth": Benchmark.growth,
}
AGAINST_ROWS = {
    "against-2k": lambda benchmark: benchmark.against(2_000),
    "against-20k": lambda benchmark: benchmark.against(20_000),
}
EVERY_ROW = ROWS | AGAINST_ROWS
ROWS_WITH_PEERS = {"cached-2k", "cached-20k", "cached-100k", "edit", "hook"}


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"only some of: {', '.join(EVERY_ROW)}")
    parser.add_argument("--rounds", type=int, default=11)
    parser.add_argument("--against", metavar="PATH", default="", help="another cl, to time side by side with this one")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    for name in options.rows:
        if name not in EVERY_ROW:
            parser.error(f"there is no row {name}; choose from {', '.join(EVERY_ROW)}")
        if name in AGAINST_ROWS and not options.against:
            parser.error(f"the row {name} needs --against PATH")
    usual_rows = ROWS
    if options.against:
        program = shutil.which(options.against)
        if not program:
            parser.error(f"{options.against} is not a program; give the path of a cl, such as OTHER/.venv/bin/cl")
        options.against = os.path.abspath(program)
        usual_rows = AGAINST_ROWS
    options.rows = list(dict.fromkeys(options.rows or usual_rows))
    return options


def main() -> None:
    options = _options()
    compileall.compile_dir(Path(changeloop.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory(prefix="cl-speed-") as temporary:
        folder = Path(temporary).resolve()
        if ROWS_WITH_PEERS.intersection(options.rows):
            run("npm", "install", "--prefix", folder, "--no-audit", "--no-fund", *PEERS, cwd=folder)
        (folder / ".gitconfig").write_text("[user]\nname = B\nemail = b@example.com\n[gc]\nauto = 0\n")
        os.environ |= {"HOME": str(folder), "TURBO_TELEMETRY_DISABLED": "1", "TURBO_NO_UPDATE_NOTIFIER": "1"}
        os.environ["XDG_STATE_HOME"] = str(folder / "state")
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or the other cl might be compiled anew in every round
        benchmark = Benchmark(folder, options.rounds, options.against)
        print("| work | cl | beside it | against the target | |\n|---|---|---|---|---|")
        for name in options.rows:
            for *cells, is_met in EVERY_ROW[name](benchmark):
                print(f"| {' | '.join(cells)} | {'met' if is_met else '**missed**'} |", flush=True)


if __name__ == "__main__":
    main()
