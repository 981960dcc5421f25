"""`cl` itself: some of its commands are a person's to give."""

from changeloop.guard.addresses import is_local
from changeloop.guard.call import Call, Options, Program, named
from changeloop.guard.effects import is_unknown

_DECISIONS = ("approve", "accept", "reject", "waive", "answer")
_DECIDING_OPTIONS = {"freeze": "--lift", "run": "--renew"}
_RULES = {"land": "land", "agent": "hooks"}
_READING = ("", "status", "tests", "log", "metrics", "guard", "verify", "doctor", "report", "schema", "demo", "ui")
_READING_BELOW = ("list", "show", "validate", "trace", "preview")
_VALUED = (
    "-C -j -m -n --why --reason --target --from --out --on --jobs --spec --check --match --message --undo --remote "
    "--base --parent --days --limit --max-age --max-size --agent --fallback --option --question --port --keep"
)


def cl(call: Call) -> None:
    options = call.options(_VALUED)
    for folder in options.values("-C"):
        call.move_to(folder)
    verb, second = options.operand(0), options.operand(1)
    call.writes(options.values("--out --keep"))
    if options.has("--help -h") or (options.has("--dry-run") and (verb == "land" or second == "gc")):
        call.only_reads = True
    elif decision := _decision(call, options):
        call.scope.note("decision", decision)
    elif verb in _RULES:
        call.flag(_RULES[verb])
    elif verb == "change" and options.has("--take"):
        call.flag("take")
    elif (verb, second) == ("receipts", "gc"):
        call.flag("receipts")
    elif verb == "deliver" or (verb, second) == ("receipts", "push") or not all(map(is_local, options.values("--on"))):
        call.flag("outward")
    elif options.has("--install-completion"):
        call.flag("machine")
    elif is_unknown(verb) or verb == "run":
        _starts_agents(call, verb, options.values("--agent --fallback"))
    else:
        reads_below = verb in ("change", "spec", "receipts", "comment") and second in _READING_BELOW
        call.only_reads = reads_below or (verb in _READING and not options.has("--fix"))


def _decision(call: Call, options: Options) -> str:
    """The words that make it a person's command, if it is one."""
    verb, second = options.operand(0), options.operand(1)
    if verb in _DECISIONS or (verb, second) == ("comment", "add") or options.has(_DECIDING_OPTIONS.get(verb, "")):
        return " ".join([call.name, *call.arguments[:6]])
    # At a pseudo-terminal and with its host's variables unset, an agent would get a link that can decide.
    if verb == "ui" and not options.has("--read-only"):
        return "cl ui` without `--read-only"
    return ""


def _starts_agents(call: Call, verb: str, commands: list[str]) -> None:
    """What an agent will do with its brief is not in the command line."""
    call.flag("starts-agent" if verb == "run" else "unknown-command")
    for command in commands:
        call.shell.subshell().run_script(command)


PROGRAMS: dict[str, Program] = named("cl changeloop", cl)
