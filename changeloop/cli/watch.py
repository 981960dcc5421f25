"""`cl status --watch`: the same answer as `cl status`, kept up to date on the terminal's other screen."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import suppress

from rich.console import Console
from rich.live import Live
from rich.text import Text

from changeloop.change.answers import ChangeList, ChangeStatus, Step
from changeloop.change.status import status
from changeloop.cli import text, views
from changeloop.cli.invocation import Invocation
from changeloop.errors import Refusal
from changeloop.store.project import Project

_PAUSE_SECONDS = 1.0
_REST_FOR_EACH_SECOND_OF_WORK = 4  # so that watching a large repository leaves the machine to the checks


def watch_status(run: Invocation, change_id: str | None) -> ChangeStatus | ChangeList:
    """Ends at Ctrl-C with the last answer, which stays on the screen."""
    answer = status(run.project, change_id)
    if run.as_json or not sys.stdout.isatty() or os.environ.get("TERM") == "dumb":
        run.project.progress.tell("`--watch` needs a terminal and no `--json`, so this is the state just once.")
        return answer
    if isinstance(answer, ChangeStatus):
        change_id = answer.change  # the sandbox that implied it goes away when it lands
    home, trouble, pause = run.project.home, "", _PAUSE_SECONDS
    start = home if change_id else run.start
    with suppress(KeyboardInterrupt), Live(console=Console(), screen=True, auto_refresh=False) as live:
        while True:
            live.update(_screen(answer, trouble, live.console), refresh=True)
            time.sleep(pause)
            started = time.monotonic()
            try:
                answer, trouble = status(Project(start), change_id), ""
            except (Refusal, OSError) as error:
                trouble = str(error)
            pause = max(_PAUSE_SECONDS, _REST_FOR_EACH_SECOND_OF_WORK * (time.monotonic() - started))
    return answer


def _screen(answer: ChangeStatus | ChangeList, trouble: str, console: Console) -> Text:
    """The next step stays in sight, however long the rest is."""
    shown = text.harmless(answer)
    body = _wrapped(views.status(shown), console)
    ending = _wrapped(_ending(shown.next, text.harmless(trouble)), console)
    room = max(1, console.height - len(ending))
    if len(body) > room:
        body = [*body[: room - 1], Text(f"… {len(body) - room + 1} more lines", "dim")]
    return Text("\n").join([*body, *ending])


def _wrapped(lines: Iterator[str], console: Console) -> list[Text]:
    return list(Text.from_ansi("\n".join(lines)).wrap(console, console.width))


def _ending(step: Step | None, trouble: str) -> Iterator[str]:
    if step:
        yield from views.next_step(step._replace(options=None))
    if trouble:
        yield f"{text.paint('out of date:', 'red')} {text.one_line(trouble, 500)}"
    yield ""
    yield text.paint(f"{time.strftime('%H:%M:%S')}  Ctrl-C ends this.", "dim")
