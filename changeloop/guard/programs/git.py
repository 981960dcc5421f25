"""git: which worktree a command changes, which refs it moves, and what it pushes."""

import os
from collections.abc import Callable

from changeloop.guard.call import Call, Options, Program
from changeloop.guard.effects import MOVE_REF, SOME_NAME, is_unknown

_READING = (
    "status log diff show blame annotate grep shortlog describe rev-parse rev-list ls-files ls-tree ls-remote cat-file "
    "merge-base name-rev for-each-ref show-ref show-branch diff-tree diff-files diff-index check-ignore check-attr "
    "count-objects cherry range-diff whatchanged verify-commit verify-tag var version help fsck"
)
_LISTING = {  # the first operands with which these only read; "" is none at all
    "stash": ("list", "show"),
    "remote": ("", "show", "get-url"),
    "worktree": ("list",),
    "reflog": ("", "show", "HEAD"),
    "submodule": ("", "status", "summary"),
    "notes": ("", "list", "show"),
    "lfs": ("ls-files", "status", "env"),
    "bisect": ("log",),
}
_LISTS_REFS = "-l --list -a -r -n --all --remotes --contains --merged --no-merged --points-at --show-current"
_SHARED_BRANCHES = ("main", "master", "trunk", "develop")
_RUNS_PROGRAMS = ("alias.", "core.hookspath", "core.sshcommand", "core.fsmonitor", "credential.")


def git(call: Call) -> str | None:
    options = call.options("-C -c --git-dir --work-tree --namespace", stop_at_operand=True)
    for folder in options.values("-C"):
        call.move_to(folder)
    verb, rest = options.operand(0), options.operands[1:]
    settings = dict(setting.partition("=")[::2] for setting in options.values("-c"))
    if alias := settings.get(f"alias.{verb}"):
        script = alias[1:] if alias.startswith("!") else f"git {alias}"
        return call.shell.subshell().run_script(" ".join([script, *rest]))
    if is_unknown(verb):
        call.flag("unknown-command")
    own = Options(rest, "-m -F -o -b -B -c -C -e --message --file --output --exclude" if verb != "branch" else "")
    call.writes(own.values("-o --output" if verb in ("archive", "format-patch") else "--output"))
    if _only_reads(verb, own):
        call.only_reads = True
        call.reads(own.operands if own.has("--no-index") else [])
        return _printed(call, verb, own)
    if verb in _VERBS:
        _VERBS[verb](call, rest)
    if verb not in ("push", "clone", "init", "fetch", "config", "archive"):
        elsewhere = options.values("--git-dir --work-tree")
        elsewhere += filter(None, map(call.scope.variables.get, ("GIT_DIR", "GIT_WORK_TREE")))
        call.writes(os.path.join(folder.removesuffix(".git"), SOME_NAME) for folder in elsewhere or ["."])
    return ""


def _only_reads(verb: str, options: Options) -> bool:
    if verb in ("branch", "tag"):
        lists = options.has(_LISTS_REFS if verb == "branch" else "-l -n --list")
        return (lists or not options.operands) and not options.has("-d -D --delete")
    if verb in ("clean", "push"):
        return options.has("-n --dry-run -h --help")
    if verb == "apply":
        return options.has("--check --stat")
    return not verb or verb in _READING.split() or options.operand(0) in _LISTING.get(verb, ()) or options.has("--help")


def _printed(call: Call, verb: str, options: Options) -> str | None:
    if options.has("--show-toplevel"):
        folder = call.scope.folder
        while folder.startswith("/") and folder != "/" and not os.path.exists(f"{folder}/.git"):
            folder = os.path.dirname(folder)
        return None if folder == "/" else folder + "\n"
    if options.has("--git-dir --git-common-dir --git-path --absolute-git-dir"):
        return os.path.join(".git", options.operand(0)) + "\n"
    names = verb in ("ls-files", "rev-parse", "describe", "branch", "merge-base") or options.has("--name-only -l")
    return SOME_NAME + "\n" if names else None


def _push(call: Call, arguments: list[str]) -> None:
    options = Options(arguments, "-o --push-option --repo --receive-pack")
    refspecs = options.operands[1:]
    deleting = [ref for ref in refspecs if options.has("-d --delete") or ref.startswith(":")]
    deleted = {ref.lstrip(":").removeprefix("refs/heads/") for ref in deleting}
    forced = options.has("-f --force --force-with-lease --mirror") or any(ref.startswith("+") for ref in refspecs)
    call.flag("force-push" if forced or deleted & set(_SHARED_BRANCHES) else "outward")
    if options.operand(0) == ".":
        _moves(call, [ref.rpartition(":")[2] for ref in refspecs])


def _config(call: Call, arguments: list[str]) -> None:
    options = Options(arguments, "-f --file --type --default")
    operands = options.operands[options.operand(0) in ("set", "unset") :]
    unsets = options.has("--unset --unset-all --remove-section -e --edit") or options.operand(0) == "unset"
    if not unsets and (len(operands) < 2 or operands[0] == "get" or options.has("--get --get-all --get-regexp")):
        call.only_reads = True
    elif options.has("--global --system"):
        call.writes([f"{call.scope.value('HOME')}/.gitconfig" if options.has("--global") else "/etc/gitconfig"])
    else:
        call.writes(options.values("-f --file") or [SOME_NAME])
        if operands and operands[0].lower().startswith(_RUNS_PROGRAMS):
            call.flag("machine")


def _clone(call: Call, arguments: list[str]) -> None:
    options = Options(arguments, "-b -o -c -j --branch --depth --origin --config --filter --reference --jobs")
    call.writes([options.operand(1) or SOME_NAME])


def _init(call: Call, arguments: list[str]) -> None:
    call.writes([os.path.join(Options(arguments, "-b --initial-branch --template").operand(0), SOME_NAME)])


def _worktree(call: Call, arguments: list[str]) -> None:
    options = Options(arguments, "-b -B --reason")
    verb, paths = options.operand(0), options.operands[1:]
    if verb == "add":
        call.writes(paths[:1])
    if verb == "move":
        call.writes(paths[1:])
    if verb in ("remove", "move"):
        call.deletes(paths[:1])


def _branch(call: Call, arguments: list[str]) -> None:
    options = Options(arguments)
    if options.has("-d -D -m -M --delete --move"):
        _moves(call, options.operands)
    elif options.has("-f --force"):
        _moves(call, options.operands[:1])


def _update_ref(call: Call, arguments: list[str]) -> None:
    options = Options(arguments, "-m")
    _moves(call, options.operands[:1])
    if options.has("--stdin"):
        call.flag("unknown-command")


def _fetch(call: Call, arguments: list[str]) -> None:
    _moves(call, [ref.rpartition(":")[2] for ref in Options(arguments).operands[1:] if ":" in ref])


def _switch(call: Call, arguments: list[str]) -> None:
    _moves(call, Options(arguments, "-B -C").values("-B -C"))


def _removes(call: Call, arguments: list[str]) -> None:
    options = Options(arguments)
    call.deletes(path for path in options.operands if not options.has("--cached -n --dry-run") and path != ".")


def _runs(call: Call, arguments: list[str]) -> None:
    """`rebase --exec`, `bisect run` and `submodule foreach`."""
    options = Options(arguments, "-x --exec", stop_at_operand=arguments[:1] in (["run"], ["foreach"]))
    scripts = options.values("-x --exec")
    if options.operand(0) == "foreach":
        scripts.append(" ".join(options.operands[1:]))
    for script in scripts:
        call.shell.subshell().run_script(script.removeprefix("--recursive "))
    if options.operand(0) == "run":
        call.shell.subshell().run_program(options.operands[1:])


def _pushes_too(call: Call, arguments: list[str]) -> None:
    if arguments[:1] in (["push"], ["dcommit"]):
        call.flag("outward")


def _moves(call: Call, refs: list[str]) -> None:
    for ref in refs:
        call.scope.note(MOVE_REF, ref.removeprefix("refs/heads/"))


_VERBS: dict[str, Callable[[Call, list[str]], None]] = {
    "push": _push,
    "config": _config,
    "clone": _clone,
    "init": _init,
    "worktree": _worktree,
    "branch": _branch,
    "update-ref": _update_ref,
    "fetch": _fetch,
    "checkout": _switch,
    "switch": _switch,
    "rm": _removes,
    "mv": _removes,
    **dict.fromkeys(("rebase", "bisect", "submodule"), _runs),
    **dict.fromkeys(("subtree", "lfs", "svn"), _pushes_too),
    "send-email": lambda call, _: call.flag("outward"),
    "credential": lambda call, _: call.flag("credentials"),
    **dict.fromkeys(("filter-branch", "filter-repo"), lambda call, _: call.flag("history")),
}

PROGRAMS: dict[str, Program] = {"git": git}
