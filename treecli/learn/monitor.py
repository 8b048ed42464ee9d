"""Reporting a long fit's progress to its caller, and telling its threads when to stop."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from threading import Event, Lock

Progress = Callable[[str, float], None]  # what is being done, and the share of it that is


class Monitor:
    def __init__(self, progress: Progress | None = None) -> None:
        self.stop = Event()
        self._progress, self._lock = progress, Lock()
        self._stage, self._work, self._done = "", 1.0, 0.0

    @contextmanager
    def stage(self, name: str, work: float = 1) -> Iterator[None]:
        """`work` is in trees, or a booster's steps. A stage inside another, such as a fold's, only adds to that one."""
        if self._stage:
            yield
            return
        self._stage, self._work, self._done = name, work, 0.0
        try:
            self.advance(0)
            yield
        finally:
            self._stage = ""

    @contextmanager
    def step(self) -> Iterator[None]:
        """One unit of a stage's work, whatever is counted inside it."""
        progress, self._progress = self._progress, None
        try:
            yield
        finally:
            self._progress = progress
        self.advance(1)

    def advance(self, work: float) -> None:
        """Growing threads call this every few milliseconds, which is when they learn that the fit was given up."""
        if self.stop.is_set():
            raise CancelledError
        if self._progress:
            with self._lock:
                self._done += work
                self._progress(self._stage, min(self._done / self._work, 1))
