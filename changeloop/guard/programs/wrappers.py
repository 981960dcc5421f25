"""Programs that run another program: what that one does is what counts."""

from collections.abc import Sequence

from changeloop.guard.call import Call, Options, Program, named, reading
from changeloop.guard.programs import tools

# The options of each that take a value, and how many operands come before the command.
_PREFIXES = {
    "time": ("-f -o --format --output", 0),
    "nice": ("-n --adjustment", 0),
    "ionice": ("-c -n --class", 0),
    "timeout": ("-s -k --signal --kill-after", 1),
    "gtimeout": ("-s -k", 1),
    "stdbuf": ("-i -o -e", 0),
    "exec": ("-a", 0),
    "taskset": ("", 1),
    "chrt": ("", 1),
    "chroot": ("", 1),
    "strace": ("-e -o -p -s -u", 0),
    "ltrace": ("-e -o", 0),
    "xvfb-run": ("-n -s -e -f --server-args", 0),
    "caffeinate": ("-t -w", 0),
    "systemd-run": ("-u -p --unit", 0),
    "dotenv": ("-e -f -v -c", 0),
    **dict.fromkeys(["nohup", "setsid", "builtin", "busybox", "toybox", "unbuffer", "chronic", "valgrind"], ("", 0)),
    **dict.fromkeys(["fakeroot", "unshare", "corepack", "noglob", "shx", "coproc", "proxychains"], ("", 0)),
}
_RUNNER_VALUED = (
    "-p -n -w -C -F --with --with-requirements --with-editable --from --python --project --directory --package --group "
    "--extra --env-file --index --spec --name --prefix --cwd --dir --filter --workspace --call -c --only-group"
)
_RUN_VERBS = ("run", "exec", "dlx", "x")
_SCRIPT_RUNNERS = ("npm", "pnpm", "yarn", "bun")  # their `run` names a script of the project


def prefix(call: Call) -> str:
    valued, skipped = _PREFIXES[call.name]
    options = call.options(valued, stop_at_operand=True)
    call.writes(options.values("-o --output") if call.name in ("time", "strace", "ltrace") else [])
    return call.shell.run_program(options.operands[skipped:])


def command(call: Call) -> str:
    options = call.options(stop_at_operand=True)
    return f"/usr/bin/{options.operand(0)}\n" if options.has("-v -V") else call.shell.run_program(options.operands)


def env(call: Call) -> str | None:
    options = call.options("-u -C -S --unset --chdir --split-string", stop_at_operand=True)
    call.move_to(options.value("-C --chdir"))
    if script := options.value("-S --split-string"):
        return call.shell.subshell().run_script(" ".join([script, *options.operands]))
    return _with_variables(call, options.operands) if options.operands else None


def sudo(call: Call) -> str:
    options = call.options("-u -g -h -p -C -D -U -T --user --group --chdir", stop_at_operand=True)
    call.flag("root")
    call.move_to(options.value("-D --chdir"))
    if call.name == "sudoedit" or options.has("-e --edit"):
        call.writes(options.operands)
        return ""
    return _with_variables(call, options.operands or (["sh"] if options.has("-s -i") else []))


def takes_a_script(call: Call) -> str:
    """As `su -c` and `script -c` do."""
    if call.name in ("su", "runuser"):
        call.flag("root")
    return call.shell.subshell().run_script(call.options("-c --command --run").value("-c --command --run"))


def flock(call: Call) -> str:
    after_the_lock = call.options("-w -E", stop_at_operand=True).operands[1:]
    options = Options(after_the_lock, "-c --command", stop_at_operand=True)
    if script := options.value("-c --command"):
        return call.shell.subshell().run_script(script)
    return call.shell.run_program(options.operands)


def takes_scripts(call: Call) -> None:
    """Hands its operands to a shell: `watch` all as one, the others each by itself."""
    options = call.options("-n -w -r -s -t -c --interval --warmup --runs --names", stop_at_operand=call.name == "watch")
    for script in [" ".join(options.operands)] if call.name == "watch" else options.operands:
        call.shell.subshell().run_script(script)


def terminal(call: Call) -> None:
    """`tmux new COMMAND`, `tmux send-keys TEXT Enter` and `screen COMMAND`."""
    options = call.options("-s -t -n -c -S -L -x -y")
    words = [word for word in options.operands[call.name == "tmux" :] if word not in ("Enter", "C-m")]
    if len(words) == 1:
        call.shell.subshell("").run_script(words[0])
    else:
        call.shell.subshell("").run_program(words)


def xargs(call: Call) -> str:
    valued = "-I -n -P -L -d -a -E -s -J --arg-file --delimiter --max-args --max-procs"
    options = call.options(valued, stop_at_operand=True)
    text = call.input_from(options.values("-a --arg-file")).replace("\0", "\n")
    mark = options.value("-I -J --replace") or ("{}" if options.has("-i --replace") else "")
    words = options.operands or ["echo"]
    if not mark:
        return call.shell.subshell("").run_program([*words, *text.split()])
    return call.run_for_each(words, mark, dict.fromkeys(text.splitlines()), stdin="")


def parallel(call: Call) -> None:
    words = call.options("-j -n -N --jobs", stop_at_operand=True).operands
    at = words.index(":::") if ":::" in words else len(words)
    template = " ".join(words[:at])
    for item in words[at + 1 :] or call.stdin.splitlines():
        call.shell.subshell("").run_script(template.replace("{}", item) if "{}" in template else f"{template} {item}")


def runner(call: Call) -> str | None:
    """`uv run`, `npx` and their like. Any other verb of theirs is judged as a tool's."""
    options = call.options(_RUNNER_VALUED, stop_at_operand=True)
    words = options.operands[options.operand(0) == "tool" :]
    is_direct = call.name in ("npx", "uvx", "bunx", "pnpx")
    verb = words[0] if words else ""
    names_a_script = verb == "run" and call.name in _SCRIPT_RUNNERS
    if not is_direct and (verb not in _RUN_VERBS or names_a_script):
        return tools.any_tool(call)
    inner = options if is_direct else Options(words[1:], _RUNNER_VALUED, stop_at_operand=True)
    call.move_to(inner.value("--directory --cwd") or options.value("--directory --cwd --dir -C"))
    if script := inner.value("-c --call"):
        return call.shell.subshell().run_script(script)
    first = inner.operand(0)
    lead = []
    if call.name in ("uv", "pipx") and inner.has("-m --module"):
        lead = ["python", "-m"]
    elif call.name in ("uv", "pipx") and (first == "-" or first.endswith(".py")):
        lead = ["python"]
    call.only_reads = True
    return call.shell.run_program([*lead, *inner.operands[call.name == "direnv" :]])


def _with_variables(call: Call, words: Sequence[str]) -> str:
    shell = call.shell.subshell()
    shell.stdin_file = call.shell.stdin_file
    count = next((at for at, word in enumerate(words) if word != "-" and "=" not in word), len(words))
    for name, _, value in (word.partition("=") for word in words[:count]):
        if name.isidentifier():
            shell.scope.assign(name, value)
    return shell.run_program(words[count:])


PROGRAMS: dict[str, Program] = {
    **reading(" ".join(_PREFIXES), prefix),
    **reading("command", command),
    **reading("env cross-env", env),
    **named("sudo doas sudoedit pkexec run0", sudo),
    **named("su runuser script nix-shell", takes_a_script),
    "flock": flock,
    **named("watch hyperfine concurrently", takes_scripts),
    **named("tmux screen", terminal),
    **reading("xargs", xargs),
    "parallel": parallel,
    **named("uv uvx poetry pipenv pipx pdm hatch rye pixi npm npx pnpm pnpx yarn bunx bundle", runner),
}
