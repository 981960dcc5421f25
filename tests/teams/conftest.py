"""A bare remote whose hook protects main, and two people with clones and keys of their own."""

import subprocess

import pexpect
import pytest
import yaml

from support import Project, write

PROTECTION = '#!/bin/sh\n! grep -q " refs/heads/main$" || { echo "main is protected" >&2; exit 1; }\n'


class Team:
    def __init__(self, empty):
        self.base = empty.base
        self.ann = empty
        self.remote = empty.base / "remote.git"
        self.signers = "".join(f"{name}@example.com {self.new_key(name)}" for name in ("ann", "bob"))

    def new_key(self, name):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.base / f"{name}.key"], check=True)
        return (self.base / f"{name}.key.pub").read_text()

    def start(self, checks=None, files=None, **settings):
        files = {".changeloop/allowed_signers": self.signers, **(files or {})}
        self.ann.start(checks or {"docs": self.ann.docs_check}, files, **settings)
        self.ann.git("clone", "-q", "--bare", self.ann.root, self.remote)
        write(self.remote, {"hooks/pre-receive": PROTECTION})
        (self.remote / "hooks/pre-receive").chmod(0o755)
        self.ann.git("remote", "add", "origin", self.remote)
        self.ann.git("fetch", "-q")
        self.ann.git("config", "changeloop.signingKey", self.base / "ann.key")
        return self.ann

    def clone(self, name):
        clone = Project(self.base, name)
        clone.git("clone", "-q", self.remote, ".")
        clone.git("config", "user.email", f"{name}@example.com")
        clone.git("config", "changeloop.signingKey", self.base / f"{name}.key")
        clone.config = yaml.safe_load(clone.read("changeloop.yaml"))
        return clone

    def merge(self, clone, revision="HEAD"):
        """As the forge does, past the hook."""
        clone.git("push", "-qf", "origin", f"{revision}:refs/heads/merging")
        clone.git("branch", "-f", "main", "merging", cwd=self.remote)

    def sign_off(self, clone, name):
        clone.cl("prove", name)
        terminal = clone.at_terminal("accept", name)
        terminal.expect_exact("[y/N]")
        terminal.sendline("y")
        terminal.expect(pexpect.EOF)
        return terminal.before


@pytest.fixture
def team(empty):
    return Team(empty)


def with_an_accepted_note(empty):
    team = Team(empty)
    team.start().note()
    team.ann.accept("note")
    return team


@pytest.fixture
def team_with_a_note(shared):
    return shared(with_an_accepted_note)
