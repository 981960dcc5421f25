"""Following a script as bash would, without running it.

Every step gives what it would print, as far as that can be known, so that pipes and substitutions can be followed.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from tree_sitter import Node

from changeloop import bash
from changeloop.bash import text_of
from changeloop.guard import expansion
from changeloop.guard.effects import DOWNLOADED, READ, UNKNOWN, WRITE, derived_from, is_unknown
from changeloop.guard.expansion import BREAK
from changeloop.guard.scope import LONGEST_VALUE, Scope
from changeloop.guard.tidying import INLINE, check_depth, tidied


class Shell:
    """`dispatch` knows the programs. It is handed in, because programs start shells in turn."""

    def __init__(
        self, dispatch: Callable[["Shell", Sequence[str]], str], scope: Scope, stdin: str | None = None
    ) -> None:
        self._dispatch = dispatch
        self.scope = scope
        self.stdin = stdin
        self.stdin_file: str | None = None
        self.is_naming_program = False

    def subshell(self, stdin: str | None = None) -> "Shell":
        return Shell(self._dispatch, self.scope.fork(), self.stdin if stdin is None else stdin)

    def run_program(self, words: Sequence[str]) -> str:
        return self._dispatch(self, words)

    def run_script(self, script: str) -> str:
        if DOWNLOADED in script:
            self.scope.note("remote-code", "a shell")
        text, words = tidied(script)
        self.scope.trace.spend(words + len(text) // 200)
        root = bash.parse(text)
        if root.has_error:
            self.scope.note("unparsed", script)
        with self.deeper():
            return self.run(root)

    def run(self, node: Node | None, redirects: Sequence[Node] = ()) -> str:
        if node is None:
            return self._redirected(redirects, lambda shell: "")
        self.scope.trace.spend()
        if node.type == "redirected_statement":
            own = [child for child in node.named_children if child.type == "file_redirect"]
            return self.run(node.child_by_field_name("body"), [*own, *redirects])
        # The grammar hangs a redirection on a whole list or pipeline. It belongs to the last command.
        if step := {"command": self._command, "list": self._list, "pipeline": self._pipeline}.get(node.type):
            return step(node, redirects)
        return self._redirected(redirects, lambda shell: shell._compound(node))

    def run_inner(self, node: Node) -> str:
        return "".join([self.run(child) for child in node.named_children])[:LONGEST_VALUE]

    def substitute(self, node: Node) -> str:
        inner = self.subshell()
        with self.deeper():
            if redirect := node.child_by_field_name("redirect"):  # $(< file)
                return inner._redirected([redirect], lambda shell: shell.stdin or "").rstrip("\n")
            return inner.run_inner(node).rstrip("\n")

    def as_file(self, node: Node) -> str:
        name = f"/dev/fd/{100 + len(self.scope.trace.files)}"
        with self.deeper():
            self.scope.store(name, self.subshell().run_inner(node))
        return name

    def set_arguments(self, arguments: Sequence[str]) -> None:
        numbered = {str(number): [*arguments[number - 1 : number], ""][0] for number in range(1, 10)}
        self.scope.variables |= numbered | dict.fromkeys("@*", BREAK.join(arguments))

    @contextmanager
    def deeper(self) -> Iterator[None]:
        self.scope.trace.depth += 1
        check_depth(self.scope.trace.depth)
        yield
        self.scope.trace.depth -= 1

    def _compound(self, node: Node) -> str:
        kind = node.type
        if kind in ("subshell", "command_substitution", "process_substitution"):
            printed = self.substitute(node)
            return printed + "\n" if kind == "subshell" else ""
        if kind == "variable_assignment":
            self._assign(node)
            return ""
        if kind == "function_definition":
            self.scope.functions[text_of(node.child_by_field_name("name"))] = node
            return ""
        if kind in ("if_statement", "case_statement"):
            return self._branches(node)
        return {"for_statement": self._for, "while_statement": self._while}.get(kind, self.run_inner)(node)

    def _command(self, node: Node, redirects: Sequence[Node]) -> str:
        parts = node.named_children
        redirects = [*(part for part in parts if part.type == "file_redirect"), *redirects]
        # The grammar takes the arguments after a redirection for more of its files.
        later = [word for redirect in redirects for word in redirect.children_by_field_name("destination")[1:]]
        words: list[str] = []
        for part in [*parts, *later]:
            if part.type == "subshell":  # time (...)
                self.run(part)
            elif part.type not in ("file_redirect", "variable_assignment"):
                self.is_naming_program = part.type == "command_name"
                words += expansion.fields(self, part)
        self.is_naming_program = False
        before = dict(self.scope.variables)
        names = [self._assign(part) for part in parts if part.type == "variable_assignment"]
        printed = self._redirected(redirects, lambda shell: shell._call(words))
        self.scope.variables |= {name: before.get(name, UNKNOWN) for name in names}
        return printed

    def _call(self, words: list[str]) -> str:
        definition = self.scope.functions.get(words[0]) if words else None
        if not definition:
            return self.run_program(words)
        outer = {name: self.scope.value(name) for name in "123456789@*"}
        self.set_arguments(words[1:])
        with self.deeper():
            printed = self.run(definition.child_by_field_name("body"), definition.children_by_field_name("redirect"))
        self.scope.variables |= outer
        return printed

    def _redirected(self, redirects: Sequence[Node], step: Callable[["Shell"], str]) -> str:
        if not redirects:
            return step(self)
        shell, outputs, readers = Shell(self._dispatch, self.scope, self.stdin), [], []
        for redirect in redirects:
            operator = next(child.type for child in redirect.children if not child.is_named)
            destination = redirect.child_by_field_name("destination")
            if destination and operator == ">" and text_of(destination).startswith(">("):
                readers.append(destination)
                continue
            word = expansion.value(self, destination) if destination else ""
            if word.startswith(INLINE):
                shell.stdin = word[1:]
            elif not word or (operator in (">&", "<&") and word.rstrip("-").isdecimal()):
                continue
            elif operator.startswith("<"):
                self.scope.touch(READ, [word])
                shell.stdin, shell.stdin_file = self.scope.content(word) or UNKNOWN, word
            else:
                self.scope.touch(WRITE, [word])
                if text_of(redirect.child_by_field_name("descriptor")) in ("", "1"):
                    outputs.append((word, operator.endswith(">>")))
        printed = step(shell)
        for reader in readers:
            self.subshell(printed or UNKNOWN).substitute(reader)
        for word, append in outputs:
            self.scope.store(word, printed, append=append)
        return "" if outputs or readers else printed

    def _list(self, node: Node, redirects: Sequence[Node]) -> str:
        links = []
        while node.type == "list" and node.named_child_count == 2:
            links.append((node.children[1].type, node.named_children[1]))
            node = node.named_children[0]
        printed = self.run(node) if links else self.run_inner(node)
        for position, (operator, step) in enumerate(reversed(links), 1):
            shell = self.subshell() if operator == "||" else self
            more = shell.run(step, redirects if position == len(links) else ())
            if operator == "||":
                self.scope.merge([self.scope.fork(), shell.scope])
            printed = printed + more if operator == "&&" or not more else derived_from(printed, more)
        return printed

    def _pipeline(self, node: Node, redirects: Sequence[Node]) -> str:
        *earlier, last = node.named_children
        flowing = self.stdin
        for stage in earlier:
            flowing = self.subshell(flowing).run(stage)
        return self.subshell(flowing).run(last, redirects)

    def _assign(self, node: Node) -> str:
        name, indexed, _ = text_of(node.child_by_field_name("name")).partition("[")
        written = node.child_by_field_name("value")
        if written and written.type == "array":
            new = BREAK + BREAK.join(word for item in written.named_children for word in expansion.fields(self, item))
        else:
            new = (BREAK if indexed else "") + (expansion.value(self, written) if written else "")
        adds = indexed or any(child.type == "+=" for child in node.children)
        self.scope.assign(name, ((self.scope.value(name) if adds else "") + new).lstrip(BREAK))
        return name

    def _for(self, node: Node) -> str:
        written = node.children_by_field_name("value")
        items = [word for item in written for word in expansion.fields(self, item)]
        printed = []
        for item in dict.fromkeys(items if written else self.scope.value("@").split(BREAK)):
            self.scope.assign(text_of(node.child_by_field_name("variable")), item)
            printed.append(self.run(node.child_by_field_name("body")))
        return "".join(printed)

    def _while(self, node: Node) -> str:
        """Once for each line that a `read` in its condition could get."""
        reads = any("read " in text_of(part) for part in node.children_by_field_name("condition"))
        lines = (self.stdin or UNKNOWN).replace("\0", "\n").splitlines() if reads else [self.stdin or UNKNOWN]
        return "".join([Shell(self._dispatch, self.scope, line).run_inner(node) for line in dict.fromkeys(lines)])

    def _branches(self, node: Node) -> str:
        clauses = [child for child in node.named_children if child.type in ("elif_clause", "else_clause", "case_item")]
        shells = [self.subshell() for _ in range(len(clauses) + 1)]
        printed = [shells[0].run(child) for child in node.named_children if child not in clauses]
        printed += [shell.run_inner(clause) for shell, clause in zip(shells[1:], clauses, strict=True)]
        always_one = any(clause.type == "else_clause" for clause in clauses)
        self.scope.merge([shell.scope for shell in shells] + ([] if always_one else [self.scope.fork()]))
        text = "".join(printed)
        if not text or (text.endswith("\n") and not is_unknown(text)):
            return text
        return derived_from(text)
