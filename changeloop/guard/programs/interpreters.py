"""Shells and interpreters: where their code comes from, and what that code does.

A script that is in the project already is the project's own program, and is not read.
"""

from changeloop.guard.call import Call, Options, Program, named
from changeloop.guard.code import python as python_code
from changeloop.guard.code import scripts
from changeloop.guard.effects import DOWNLOADED, UNKNOWN, is_unknown
from changeloop.guard.programs import tools, wrappers

_STDIN = ("", "-", "/dev/stdin", "/dev/fd/0")

# For each: the options that give code, and the others that take a value.
_LANGUAGES = {
    "node": ("-e -p --eval --print -pe", "-r --require --import --loader --input-type --env-file"),
    "ruby": ("-e", "-r -I -C"),
    "perl": ("-e -E", "-I -M -m"),
    "php": ("-r", "-d -c -S -t"),
    "lua": ("-e", "-l"),
    "Rscript": ("-e", ""),
    "osascript": ("-e", ""),
}
_ALIASES = dict.fromkeys(("nodejs", "tsx", "ts-node", "bun", "deno"), "node")


def shell(call: Call) -> str | None:
    call.arguments = [f"-{word[1:]}" if word in ("+x", "+e", "+o") else word for word in call.arguments]
    options = call.options("-o -O --rcfile --init-file", stop_at_operand=True)
    if options.has("-n"):
        call.only_reads = True
        return ""
    if options.has("-c"):
        call.only_reads = True  # the script speaks for itself
        script, arguments = options.operand(0), options.operands[2:]
    else:
        from_stdin = options.has("-s")
        script, arguments = _source(call, "" if from_stdin else options.operand(0)), options.operands[not from_stdin :]
    inner = call.shell.subshell(None if options.has("-c") else "")
    inner.set_arguments(arguments)
    inner.scope.assign("0", options.operand(1 if options.has("-c") else 0))
    return inner.run_script(script) if script else None


def source(call: Call) -> str | None:
    file = call.options(stop_at_operand=True).operand(0)
    script = _source(call, file)
    return call.shell.run_script(script) if script else None


def python(call: Call) -> str | None:
    ends = (at for at, word in enumerate(call.arguments) if word[:1] == "-" and word[1:2] != "-" and word[-1] in "cm")
    at = next(ends, len(call.arguments))
    options = Options(call.arguments[: at + 2], "-c -m -W -X", stop_at_operand=True)
    rest = call.arguments[at + 2 :]
    if module := options.value("-m"):
        return call.shell.run_program([module.removesuffix(".__main__"), *rest])
    if options.operand(0).endswith("setup.py") and "upload" in options.operands:
        call.flag("outward")
    code = options.value("-c") or _source(call, options.operand(0))
    if _can_be_read(call, code):
        python_code.follow(call, code, [*options.operands[1:], *rest])
    else:
        call.mentions([*options.operands[1:], *rest])
    return None


def other_language(call: Call) -> str | None:
    language = _ALIASES.get(call.name, call.name)
    gives_code, valued = _LANGUAGES[language]
    if call.name == "bun" and call.arguments[:1] in (["x"], ["publish"], ["run"], ["add"], ["install"]):
        return wrappers.runner(call)
    if call.name == "deno":
        call.arguments = [{"eval": "-e"}.get(word, word) for word in call.arguments if word != "run"]
    words = [word.partition(".")[0] if word[:1] == "-" and "i." in word[:6] else word for word in call.arguments]
    options = Options(words, f"{gives_code} {valued}", stop_at_operand=True)
    inline = "\n".join(options.values(gives_code))
    files = options.operands[not inline :]
    call.writes(files if options.has("-i") and language in ("perl", "ruby") else [])
    call.mentions(files)
    code = inline or _source(call, options.operand(0))
    if _can_be_read(call, code):
        scripts.follow(call, code, language)
    return None


def expect(call: Call) -> None:
    """It gives a program a terminal, and so could pass for a person."""
    options = call.options("-c -f")
    script = "\n".join(options.values("-c")) or _source(call, options.value("-f") or options.operand(0))
    for statement in script.replace(";", "\n").splitlines():
        if statement.split()[:1] in (["spawn"], ["exec"]):
            call.shell.subshell("").run_script(" ".join(statement.split()[1:]))


def powershell(call: Call) -> None:
    """A language that the guard does not read."""
    call.flag("remote-code" if call.unknown_output == DOWNLOADED else "unknown-command")


def written_program(call: Call, path: str) -> None:
    """A file that the command wrote or downloaded, and now runs."""
    content = call.scope.content(path) or ""
    first = content.partition("\n")[0]
    if first.startswith("#!") or DOWNLOADED in content or not is_unknown(content):
        interpreter = first[2:].split() if first.startswith("#!") else ["sh"]
        call.shell.run_program([*interpreter, path, *call.arguments])


def _source(call: Call, file: str) -> str:
    """The code in a file or on the standard input, where that is not the project's own."""
    if file.startswith(("http://", "https://", DOWNLOADED)):
        return DOWNLOADED
    if file in _STDIN:
        file = call.shell.stdin_file or ""
    if not file:
        return call.shell.stdin or ""
    content = call.scope.content(file)
    if content is None:
        call.mentions([file])
        tools.note_task(call, file.rpartition("/")[2])
    return UNKNOWN if file == UNKNOWN else content or ""


def _can_be_read(call: Call, code: str) -> bool:
    if DOWNLOADED in code:
        call.scope.note("remote-code", call.name)
    elif code.strip() == UNKNOWN:
        call.flag("unknown-command")
    return bool(code)


PROGRAMS: dict[str, Program] = {
    **named("sh bash zsh dash ksh ash fish csh tcsh", shell),
    **named("source .", source),
    **named("python pypy py ipython", python),
    **dict.fromkeys([*_LANGUAGES, *_ALIASES], other_language),
    "expect": expect,
    **named("pwsh powershell", powershell),
}
