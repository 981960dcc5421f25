"""The repositories that are measured: ten trivial checks, each with a tenth of the tree as its inputs."""

import json
import os
import subprocess
import sys
from pathlib import Path

import yaml

CL = str(Path(sys.executable).with_name("cl"))
PARTS = [f"part{number}" for number in range(10)]


def run(*command: object, cwd: Path, stdin: bytes = b"") -> str:
    done = subprocess.run([str(word) for word in command], cwd=cwd, input=stdin, capture_output=True)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stdout.decode()}{done.stderr.decode()}")
    return done.stdout.decode()


def use_private_settings(folder: Path) -> None:
    (folder / "gitconfig").write_text("[user]\nname = B\nemail = b@example.com\n[gc]\nauto = 0\n")
    os.environ |= {"GIT_CONFIG_GLOBAL": str(folder / "gitconfig"), "XDG_STATE_HOME": str(folder / "state")}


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
    create(root, contents)
    return root


def create(root: Path, contents: dict[str, str]) -> None:
    root.mkdir(parents=True)
    run("git", "init", "-q", "-b", "main", cwd=root)
    commit(root, contents)


def open_change(root: Path, name: str, cl: str = CL) -> Path:
    """A change that edits one file, proven."""
    sandbox = Path(json.loads(run(cl, "change", "new", name, "--json", cwd=root))["sandbox"])
    work_on(sandbox, name, cl)
    return sandbox


def work_on(sandbox: Path, name: str, cl: str = CL) -> None:
    (sandbox / "part0/d0/f0.txt").write_text(f"Edited by {name}.\n")
    (sandbox / f"openspec/changes/{name}/claims.yaml").write_text("claims: [{id: a, says: It works, check: part0}]\n")
    run(cl, "prove", cwd=sandbox)


def commit(root: Path, contents: dict[str, str], parent: str = "") -> None:
    header = (
        "commit refs/heads/main\ncommitter B <b@example.com> 0 +0000\ndata 6\nImport\n"
        + f"from {parent}\n" * bool(parent)
    )
    files = "".join(f"M 644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in contents.items())
    run("git", "fast-import", "--quiet", cwd=root, stdin=(header + files).encode())
    run("git", "reset", "-q", "--hard", cwd=root)
