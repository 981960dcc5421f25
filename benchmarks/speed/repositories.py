"""The repositories that are measured: ten trivial checks, each with a tenth of the tree as its inputs."""

import json
import subprocess
import sys
from pathlib import Path

import yaml

from changeloop.change import opening, register
from changeloop.proof.receipts import Receipts
from changeloop.store import ledger, records
from changeloop.store.project import Project

CL = str(Path(sys.executable).with_name("cl"))
PARTS = [f"part{number}" for number in range(10)]


def run(*command: object, cwd: Path, stdin: bytes = b"") -> str:
    done = subprocess.run([str(word) for word in command], cwd=cwd, input=stdin, capture_output=True)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stdout.decode()}{done.stderr.decode()}")
    return done.stdout.decode()


def build(root: Path, files: int) -> Path:
    checks = {part: {"run": "true", "inputs": [f"{part}/**"]} for part in PARTS}
    package = {"name": "measured", "packageManager": "npm@10.0.0", "scripts": dict.fromkeys(PARTS, "true")}
    contents = {f"{PARTS[n % 10]}/d{n // 1000}/f{n}.txt": f"File {n}.\n" * 20 for n in range(files)} | {
        "changeloop.yaml": yaml.safe_dump({"version": 1, "checks": checks, "acceptance": {"low": "none"}}),
        "package.json": json.dumps(package),
        "package-lock.json": json.dumps({"name": "measured", "lockfileVersion": 3, "packages": {"": {}}}),
        "turbo.json": json.dumps({"tasks": {part: {"inputs": [f"{part}/**"]} for part in PARTS}}),
        ".gitignore": ".turbo/\nnode_modules/\n",
    }
    root.mkdir(parents=True)
    run("git", "init", "-q", "-b", "main", cwd=root)
    _commit(root, contents)
    return root


def open_change(root: Path, name: str) -> Path:
    """A change that edits one file, proven."""
    sandbox = Path(json.loads(run(CL, "change", "new", name, "--json", cwd=root))["sandbox"])
    work_on(sandbox, name)
    return sandbox


def work_on(sandbox: Path, name: str) -> None:
    (sandbox / "part0/d0/f0.txt").write_text(f"Edited by {name}.\n")
    (sandbox / f"openspec/changes/{name}/claims.yaml").write_text("claims: [{id: a, says: It holds, check: part0}]\n")
    run(CL, "prove", cwd=sandbox)


def age(root: Path) -> None:
    """100,000 ledger entries, 10,000 receipts, 1,000 archived and 50 open changes, beside one proven change."""
    project = Project(root)
    run(CL, "land", open_change(root, "first").name, cwd=root)
    [proof] = root.glob("openspec/changes/archive/*/proof.json")
    archive = "openspec/changes/archive/2020-01-01-old-{}/proof.json"
    _commit(root, {archive.format(n): proof.read_text() for n in range(999)}, parent="main^0")
    landed, receipts = register.load(project, "first"), Receipts(root / "receipts")
    sample = next(receipts.every())
    for number in range(999):
        register.save(project, landed._replace(id=f"old-{number}"))
    for number in range(10_000):
        receipts.add(sample._replace(key=records.digest(number)), b"")
    for _ in range(100_000):
        ledger.append(project, "run", "first", check="part0", status="pass", seconds=0.1)
    for number in range(49):
        opening.new(project, f"open-{number}", "")


def _commit(root: Path, contents: dict[str, str], parent: str = "") -> None:
    header = (
        "commit refs/heads/main\ncommitter B <b@example.com> 0 +0000\ndata 6\nImport\n"
        + f"from {parent}\n" * bool(parent)
    )
    files = "".join(f"M 644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in contents.items())
    run("git", "fast-import", "--quiet", cwd=root, stdin=(header + files).encode())
    run("git", "reset", "-q", "--hard", cwd=root)
