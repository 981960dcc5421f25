"""`cl` itself: some of its commands are a person's to give."""

from changeloop.guard.call import Call
from changeloop.guard.effects import is_unknown
from changeloop.guard.programs import Program, named

_DECISIONS = ("approve", "accept", "reject", "waive")
_READING = ("", "status", "tests", "log", "metrics", "guard", "verify", "doctor", "report", "schema", "demo")
_READING_BELOW = ("list", "show", "validate", "trace", "preview")
_VALUED = (
    "-C -j -m -n --why --reason --target --from --out --on --jobs --spec --check --match --message --undo --remote "
    "--days --limit --max-age --max-size"
)


def cl(call: Call) -> None:
    options = call.options(_VALUED)
    for folder in options.values("-C"):
        call.move_to(folder)
    verb, second = options.operand(0), options.operand(1)
    call.writes(options.values("--out"))
    if options.has("--help -h") or (options.has("--dry-run") and (verb == "land" or second == "gc")):
        call.only_reads = True
    elif verb in _DECISIONS or (verb == "freeze" and options.has("--lift")):
        call.flag("decision")
    elif verb == "land":
        call.flag("land")
    elif verb == "agent":
        call.flag("hooks")
    elif (verb, second) == ("receipts", "gc"):
        call.flag("receipts")
    elif verb == "deliver" or (verb, second) == ("receipts", "push") or any(map(_is_remote, options.values("--on"))):
        call.flag("outward")
    elif options.has("--install-completion"):
        call.flag("machine")
    elif is_unknown(verb):
        call.flag("unknown-command")
    else:
        call.only_reads = (verb in _READING and not options.has("--fix")) or (
            verb in ("change", "spec", "receipts") and second in _READING_BELOW
        )


def _is_remote(cluster: str) -> bool:
    from changeloop.guard.programs.network import is_local

    return not is_local(cluster)


PROGRAMS: dict[str, Program] = named("cl changeloop", cl)
