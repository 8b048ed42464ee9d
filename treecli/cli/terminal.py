"""Results to stdout; notes, progress and errors to stderr."""

import json
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING, BinaryIO, TextIO

from treecli.common.messages import UsageError, visible
from treecli.common.output_files import Output, atomic_write, is_closed_pipe
from treecli.common.signal_cleanup import on_signal
from treecli.views.text import Wrappable

if TYPE_CHECKING:
    from rich.text import Text


_ASCII = {"├": "|", "└": "`", "─": "-", "│": "|", "█": "#", "…": "...", "±": "+/-", "←": "<-", "→": "->", "×": "x"}
_SECONDS_BEFORE_PROGRESS = 0.7


def report(kind: str, message: str) -> None:
    _say(f"{kind}: {visible(message)}")


def _say(text: str) -> None:
    try:
        print(text, file=sys.stderr)
    except OSError:  # nobody is listening, which is no reason to stop the work
        _discard(sys.stderr)


def output_failed(error: OSError) -> int:
    """Report a failed write to stdout, unless its pipe was closed, and return the exit code."""
    _discard(sys.stdout)
    if is_closed_pipe(error):
        return 0
    report("error", f"Cannot write the output: {error.strerror}.")
    return 1


def _discard(stream: TextIO) -> None:
    """Send a broken stream to the null device, or the flush at exit would fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def stand_in_for_closed_streams() -> None:
    """Open any closed standard stream, or the next file would get its number and its output."""
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            # Writing to a stdout that is open only for reading fails, as it should.
            descriptor = os.open(os.devnull, os.O_WRONLY if name == "stderr" else os.O_RDONLY)
            setattr(sys, name, os.fdopen(descriptor, "w" if number else "r", encoding="utf-8"))


def _width(stream: TextIO) -> int | None:
    """The width to wrap at. A pipe has none, unless COLUMNS sets one."""
    return shutil.get_terminal_size().columns if stream.isatty() or os.environ.get("COLUMNS") else None


def _can_encode(text: str) -> bool:
    return text.encode(sys.stdout.encoding, "ignore").decode(sys.stdout.encoding) == text


class Terminal:
    def __init__(self, quiet: bool) -> None:
        self._quiet = quiet
        self.interactive = sys.stdout.isatty()

    @property
    def height(self) -> int:
        return shutil.get_terminal_size().lines

    def note(self, message: str) -> None:
        if not self._quiet:
            report("note", message)

    def remark(self, blocks: Iterable["Text | Wrappable"]) -> None:
        """Lines for people, on stderr, where stdout carries a table."""
        from treecli.views.wrapping import wrap_lines

        for line in () if self._quiet else wrap_lines(blocks, _width(sys.stderr)):
            _say(line.plain)

    def print(self, blocks: Iterable["Text | Wrappable"]) -> None:
        from treecli.views.wrapping import wrap_lines

        lines = wrap_lines(blocks, _width(sys.stdout))
        plain = {ord(glyph): text for glyph, text in _ASCII.items() if not _can_encode(glyph)}
        if not self.interactive:
            sys.stdout.writelines((line.plain.translate(plain) if plain else line.plain) + "\n" for line in lines)
            return
        from rich.console import Console
        from rich.segment import Segments

        console = Console()
        for line in lines:
            segments = console.render(line) if line.plain else console.render_str("").render(console, "\n")
            console.print(
                Segments(segment._replace(text=segment.text.translate(plain)) for segment in segments), end=""
            )

    def print_json(self, result: object) -> None:
        from treecli.common.json_values import to_json_value

        # JSON escapes only the controls below a space; a terminal obeys some others too.
        text = json.dumps(
            to_json_value(result), ensure_ascii=False, allow_nan=False, indent=2 if self.interactive else None
        )
        lines = (visible(line, lambda character: f"\\u{ord(character):04x}") for line in text.split("\n"))
        sys.stdout.buffer.write("\n".join([*lines, ""]).encode())

    @contextmanager
    def writing(self, output: Output | None) -> Iterator[Callable[[str | bytes], object]]:
        """Writes UTF-8 text or bytes to a file, whole or not at all, or to stdout."""
        with ExitStack() as files:
            stream: BinaryIO = files.enter_context(atomic_write(output)) if output else sys.stdout.buffer

            def write(content: str | bytes) -> None:
                if self.interactive and not output:
                    if isinstance(content, bytes):
                        raise UsageError("The output is not text, so a terminal cannot show it. Give -o FILE.")
                    content = "\n".join(map(visible, content.split("\n")))
                stream.write(content if isinstance(content, bytes) else content.encode(errors="backslashreplace"))
                stream.flush()

            yield write

    @contextmanager
    def progress(self) -> Iterator[Callable[[str, float], None] | None]:
        """A bar that appears only if the work goes on for a while."""
        if self._quiet or not sys.stderr.isatty():
            yield None
            return
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

        # It leaves room for a ^C, which would otherwise wrap and leave the bar behind.
        columns = "{task.description}", BarColumn(18), TaskProgressColumn(), TimeElapsedColumn(), "{task.fields[left]}"
        bar = Progress(
            *columns, console=Console(stderr=True, markup=False, emoji=False, highlight=False), transient=True
        )
        task, start = bar.add_task("", total=1.001, left=""), time.monotonic()

        def update(stage: str, share: float) -> None:
            if stage != bar.tasks[0].description or share < bar.tasks[0].completed:
                bar.reset(task, description=stage, left="")  # or the time left would go by the last stage's pace
            seconds = bar.tasks[0].time_remaining
            bar.update(task, completed=share, left=f"{timedelta(seconds=min(seconds, 1e6))} left" if seconds else "")
            if time.monotonic() - start > _SECONDS_BEFORE_PROGRESS:
                bar.start()

        with on_signal(_erase_progress):
            try:
                yield update
            finally:
                if bar.live.is_started:
                    bar.stop()


def _erase_progress() -> None:
    """Clear the bar through a new console and stream, since the bar's own may be in the middle of a write."""
    from rich.console import Console
    from rich.control import Control
    from rich.segment import ControlType

    with open(2, "w", encoding="utf-8", closefd=False) as stream:
        console = Console(file=stream)
        console.control(Control(ControlType.CARRIAGE_RETURN, (ControlType.ERASE_IN_LINE, 2)))
        console.show_cursor(True)
