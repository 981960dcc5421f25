"""Starting git. Output is bytes, and paths are separated by NUL, so that no file name is ever quoted or lost."""

import os
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import git as gitpython

from changeloop.errors import Refusal

# A user's settings may trade certainty for speed. A proof cannot.
_CERTAINTY = ("core.trustctime=true", "core.checkStat=default", "core.ignoreStat=false", "core.fsmonitor=false")
_COMMAND = ("git", "--no-replace-objects", *(word for setting in _CERTAINTY for word in ("-c", setting)))


class GitError(Refusal):
    def __init__(self, command: str, words: str) -> None:
        super().__init__("git", f"git {command} failed:\n{words.strip()}", "Fix what git names, then run this again.")


class Done(NamedTuple):
    code: int
    out: bytes
    err: str

    @property
    def text(self) -> str:
        return os.fsdecode(self.out).removesuffix("\n")


class Call:
    """A git command that has started. Several can run side by side."""

    def __init__(self, name: str, process: "subprocess.Popen[bytes]") -> None:
        self._name = name
        self._process = process

    def wait(self, stdin: bytes = b"") -> Done:
        out, err = self._process.communicate(stdin)
        return Done(self._process.returncode, out, err.decode(errors="replace"))

    def succeed(self, stdin: bytes = b"") -> Done:
        done = self.wait(stdin)
        if done.code:
            raise GitError(self._name, done.err)
        return done

    def fields(self, stdin: bytes = b"") -> list[str]:
        return os.fsdecode(self.succeed(stdin).out).split("\0")[:-1]


class Git:
    """Git, as run in one directory."""

    def __init__(self, directory: Path, env: Mapping[str, str] | None = None, settings: Iterable[str] = ()) -> None:
        self.directory = directory
        self.env = dict(env or {})
        self.settings = tuple(settings)

    def using(self, *settings: str, **env: str) -> "Git":
        return Git(self.directory, self.env | env, self.settings + settings)

    def with_index(self, index: Path) -> "Git":
        """The same worktree, seen through an index of our own."""
        return self.using("core.splitIndex=false", "core.sparseCheckout=false", GIT_INDEX_FILE=str(index))

    def start(self, *args: str) -> Call:
        env, pipe = {**os.environ, **self.env} if self.env else None, subprocess.PIPE
        try:
            process = subprocess.Popen(
                self._argv(args), cwd=self.directory, env=env, stdin=pipe, stdout=pipe, stderr=pipe
            )
        except FileNotFoundError as error:
            if error.filename != "git":
                raise
            raise Refusal("git-missing", "git is not on the PATH.", "Install git 2.38 or later.") from error
        return Call(args[0], process)

    def attempt(self, *args: str) -> Done:
        return self.start(*args).wait()

    def run(self, *args: str, stdin: bytes = b"") -> str:
        return self.start(*args).succeed(stdin).text

    def fields(self, *args: str, stdin: bytes = b"") -> list[str]:
        return self.start(*args).fields(stdin)

    def porcelain(self, *args: str) -> str:
        """For a command on worktrees, submodules or remotes. No fast path gives one, so GitPython runs it."""
        code, out, err = gitpython.Git(self.directory).execute(
            self._argv(args), env=self.env, with_extended_output=True, with_exceptions=False, stdout_as_string=False
        )
        if code:
            raise GitError(" ".join(args[:2]), err)
        return os.fsdecode(out)

    def _argv(self, args: Iterable[str]) -> list[str]:
        return [*_COMMAND, *(word for setting in self.settings for word in ("-c", setting)), *args]

    def setting(self, name: str, kind: str | None = None) -> str:
        return self.attempt("config", *([f"--type={kind}"] if kind else []), "--get", name).text


def nul_joined(items: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{item}\0" for item in items))
