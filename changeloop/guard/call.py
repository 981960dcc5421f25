"""One program with its arguments, as the functions in `programs` see it."""

from collections.abc import Callable, Iterable, Sequence

from changeloop.guard.effects import DELETE, MENTION, READ, SEARCH, UNKNOWN, WRITE, derived_from
from changeloop.guard.shell import Shell


class Options:
    """Arguments as getopt reads them. `valued` lists the options that take a value, as in "-o --output"."""

    def __init__(self, arguments: Sequence[str], valued: str = "", *, stop_at_operand: bool = False) -> None:
        self.given: list[tuple[str, str]] = []
        self.operands: list[str] = []
        takes_value = valued.split()
        waiting = list(reversed(arguments))
        while waiting:
            word = waiting.pop()
            if word == "--":
                break
            if word == "-" or not word.startswith("-"):
                self.operands.append(word)
                if stop_at_operand:
                    break
            elif word.startswith("--") or word.partition("=")[0] in takes_value:
                name, equals, value = word.partition("=")
                self.given.append((name, waiting.pop() if name in takes_value and not equals and waiting else value))
            else:
                self._cluster(word, takes_value, waiting)
        self.operands += reversed(waiting)

    def has(self, names: str) -> bool:
        return bool(self.values(names))

    def values(self, names: str) -> list[str]:
        wanted = names.split()
        return [value for name, value in self.given if name in wanted]

    def value(self, names: str, default: str = "") -> str:
        return [default, *self.values(names)][-1]

    def operand(self, position: int) -> str:
        return self.operands[position] if position < len(self.operands) else ""

    def _cluster(self, word: str, takes_value: list[str], waiting: list[str]) -> None:
        for position, letter in enumerate(word[1:40], 2):
            if f"-{letter}" in takes_value:
                self.given.append((f"-{letter}", word[position:] or (waiting.pop() if waiting else "")))
                return
            self.given.append((f"-{letter}", ""))


class Call:
    def __init__(self, shell: Shell, name: str, arguments: list[str]) -> None:
        self.shell = shell
        self.scope = shell.scope
        self.name = name
        self.arguments = arguments
        self.only_reads = False  # until the program's function says so

    @property
    def stdin(self) -> str:
        return UNKNOWN if self.shell.stdin is None else self.shell.stdin

    @property
    def unknown_output(self) -> str:
        return derived_from(self.shell.stdin, *self.arguments)

    def options(self, valued: str = "", *, stop_at_operand: bool = False) -> Options:
        return Options(self.arguments, valued, stop_at_operand=stop_at_operand)

    def flag(self, rule: str) -> None:
        self.scope.note(rule, " ".join([self.name, *self.arguments[:6]]))

    def reads(self, words: Iterable[str], *, below: bool = False) -> None:
        self.scope.touch(SEARCH if below else READ, words)

    def mentions(self, words: Iterable[str]) -> None:
        """Paths among a program's arguments, also as in `--key=PATH` and `@PATH`."""
        paths = (word.rpartition("=")[2].removeprefix("@") for word in words if "\n" not in word and len(word) < 1000)
        self.scope.touch(MENTION, (path for path in paths if not path.startswith("-")))

    def writes(self, words: Iterable[str]) -> None:
        self.scope.touch(WRITE, words)

    def deletes(self, words: Iterable[str]) -> None:
        self.scope.touch(DELETE, words, follow=False)

    def input_from(self, files: Sequence[str]) -> str:
        """What the program gets from these files, or with none from its standard input."""
        self.reads(files)
        contents = [self.stdin if file == "-" else self.scope.content(file) or UNKNOWN for file in files or ["-"]]
        return "".join(contents) if len(contents) < 20 else derived_from(*contents)

    def run_for_each(self, words: Sequence[str], mark: str, items: Iterable[str], stdin: str | None = None) -> str:
        """Run a command once for each item, which takes the place of the mark."""
        commands = ([word.replace(mark, item) for word in words] for item in items)
        return "".join([self.shell.subshell(stdin).run_program(command) for command in commands])

    def move_to(self, folder: str) -> None:
        """For an option such as `-C`, which changes the folder for this program alone."""
        if folder:
            self.shell = self.shell.subshell()
            self.scope = self.shell.scope
            self.scope.enter(folder)


Program = Callable[[Call], str | None]  # notes a program's effects, and returns what it would print


def named(names: str, program: Program) -> dict[str, Program]:
    return dict.fromkeys(names.split(), program)


def reading(names: str, program: Program) -> dict[str, Program]:
    """Programs that change nothing beyond what their function notes, or what the command that they run does."""

    def read(call: Call) -> str | None:
        call.only_reads = True
        return program(call)

    return named(names, read)


def flagged(names: str, rule: str) -> dict[str, Program]:
    """Programs that fall under a rule whatever their arguments."""
    return named(names, lambda call: call.flag(rule))
