"""Runs real tools on small projects and reads what they report."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

from changeloop.proof import reports

TOOLS = Path(__file__).parents[2] / ".tools"


def tool_environment():
    folders = [Path(sys.executable).parent, TOOLS / "node_modules/.bin", TOOLS / "env/bin", os.environ["PATH"]]
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    env |= {"PATH": os.pathsep.join(map(str, folders)), "CI": "1", "NODE_PATH": str(TOOLS / "node_modules")}
    env |= {"GOCACHE": str(TOOLS / "go-cache"), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    # rustup looks for its toolchains in the home folder, which tests replace.
    if (cargo := shutil.which("cargo")) and (toolchains := Path(cargo).parent.parent.with_name(".rustup")).is_dir():
        env.setdefault("RUSTUP_HOME", str(toolchains))
    return env


class Bench:
    def __init__(self, folder):
        self.root = folder / "my shop"
        self.root.mkdir()
        self.log, self.report = folder / "log", folder / "report"
        self.files = set()

    def write(self, files):
        for name, content in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(dedent(content).lstrip("\n"), "utf-8")
        self.files.update(files)

    def run(self, command, *, needs=None):
        env = tool_environment() | {"CL_REPORT": str(self.report)}
        tool = needs or command.split()[0]
        if not shutil.which(tool, path=env["PATH"]):
            pytest.skip(f"{tool} is not installed; .ci/tools installs it")
        with self.log.open("wb") as log:
            subprocess.run(
                command, shell=True, cwd=self.root, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def read(self, kind):
        written = [self.report] if self.report.exists() else []
        return reports.read(kind, reports.Run(self.root, self.files, self.log, written))

    def outcomes(self, kind):
        return {test.id: test.outcome for test in self.read(kind).tests}

    def failure(self, kind, test_id):
        return next((test.line, test.message) for test in self.read(kind).tests if test.id == test_id)

    def cut_log_at(self, marker):
        self.log.write_text(self.log.read_text("utf-8").rpartition(marker)[0], "utf-8")


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)
