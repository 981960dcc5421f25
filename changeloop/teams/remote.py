"""Talking to a git remote."""

from changeloop.errors import Invalid, did_you_mean
from changeloop.git.process import Git, GitError


def choose(git: Git, named: str | None, branch: str | None = None) -> str:
    """The one named, or the branch's upstream, or the only one, or origin."""
    known = git.run("remote").split()
    upstream = git.setting(f"branch.{branch}.remote") if branch else ""
    usual = known[0] if len(known) == 1 else "origin"
    name = named or (upstream if upstream in known else usual)
    if name not in known:
        command = "" if known else "git remote add origin URL"
        fix = did_you_mean(name, known) if known else "Add one with `{command}`."
        raise Invalid("unknown-remote", f"There is no remote `{name}`.", fix, command=command)
    return name


def tip(git: Git, remote: str, ref: str) -> str | None:
    rows = (line.split("\t") for line in git.porcelain("ls-remote", remote, ref).splitlines())
    return next((commit for commit, name in rows if name == ref), None)


def fetch(git: Git, remote: str, ref: str, into: str) -> None:
    flags = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc")
    git.porcelain("fetch", *flags, remote, f"+{ref}:{into}")


def push(git: Git, remote: str, commit: str, ref: str, *, only_from: str | None) -> None:
    """Move a remote ref only if it still is where we saw it."""
    lease = f"--force-with-lease={ref}:{only_from or ''}"
    done = git.attempt("push", "--quiet", "--no-follow-tags", lease, remote, f"{commit}:{ref}")
    if done.code:
        # A pre-push hook may give its reason on either stream.
        raise GitError("push", f"{done.out.decode(errors='replace').rstrip()}\n{done.err}")
