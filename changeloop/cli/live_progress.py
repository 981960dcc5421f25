"""A live line at the terminal for each running check or agent."""

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TaskID, TextColumn, TimeElapsedColumn
from rich.table import Column


class LiveLines:
    def __init__(self) -> None:
        console = Console(stderr=True)
        # A line that is too long for the terminal would otherwise push the clock out.
        room = Column(no_wrap=True, max_width=max(20, console.width - 24))
        words = TextColumn("{task.description}", markup=False, table_column=room)
        columns = (SpinnerColumn(), TimeElapsedColumn(), BarColumn(12), words)
        self._lines = Progress(*columns, console=console, transient=True, redirect_stdout=False, redirect_stderr=False)
        self.running: list[tuple[str, TaskID]] = []
        self._lines.start()

    def add(self, label: str, line: str, expected: float | None) -> None:
        self.running.append((label, self._lines.add_task(line, total=expected)))

    def reword(self, label: str, line: str) -> None:
        for name, task in self.running:
            if name == label:
                self._lines.update(task, description=line)

    def advance(self) -> None:
        """A bar stops short of its end, where its clock would stop too."""
        for task in self._lines.tasks:
            if task.total:
                self._lines.update(task.id, completed=min(task.elapsed or 0, 0.99 * task.total))

    def remove(self, label: str) -> None:
        if task := next((task for task in self.running if task[0] == label), None):
            self.running.remove(task)
            self._lines.remove_task(task[1])

    def say(self, words: str) -> None:
        self._lines.console.print(words, style="dim", markup=False, highlight=False, emoji=False)

    def stop(self) -> None:
        self._lines.stop()
