"""Writing a file whole or not at all."""

import errno
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

from treecli.clean_ups import on_signal
from treecli.errors import TreecliError, UsageError
from treecli.folders import files_of
from treecli.options import spell
from treecli.readers import ANYONE, Readers

_MOST_LINKS = 40


class Output(NamedTuple):
    """A file to write."""

    path: Path
    readers: Readers = ANYONE

    @property
    def replaces_content(self) -> bool:
        """Whether writing it does away with something: not if it is new, empty, a device or an open descriptor."""
        return os.path.isfile(self.path) and os.path.getsize(self.path) > 0 and _descriptor_named(self.path) is None


def check_output(path: Path, inputs: Iterable[str | Path | None]) -> None:
    """Refuse, before any work is done, a path that is an input or cannot be written."""
    if os.path.isdir(path):
        raise TreecliError(f"{path} is a folder. Give {spell('path')} a file name.")
    if _is_stream(path):
        return
    for source in files_of(list(inputs)):
        if os.path.exists(path) and _is_same_file(path, source):
            raise UsageError(f"{path} is an input, and would be overwritten. Give {spell('path')} another name.")
    with _explained(path):
        if _descriptor_named(path) is None:
            with _draft_beside(_replaceable(path), ANYONE):
                pass


@contextmanager
def written_whole(output: Output) -> Iterator[BinaryIO]:
    """A file that takes the output's place only once the block has ended well."""
    path, readers = output
    with _explained(path):
        descriptor = _descriptor_named(path)
        if descriptor is not None or _is_stream(path):
            with open(path if descriptor is None else os.dup(descriptor), "wb") as stream:
                yield stream
            return
        target = _replaceable(path)
        with _draft_beside(target, readers) as draft:
            own = os.fstat(draft.fileno())
            os.chmod(draft.name, readers.narrowed((target.stat() if target.exists() else own).st_mode, own.st_gid))
            yield draft
            draft.flush()
            os.fsync(draft.fileno())
            draft.close()  # Windows cannot rename an open file
            os.replace(draft.name, target)


def is_closed_pipe(error: OSError) -> bool:
    """Windows calls a write to one invalid. It says the same of a bad file name, but then gives the name."""
    return isinstance(error, BrokenPipeError) or (
        sys.platform == "win32" and error.errno == errno.EINVAL and error.filename is None
    )


def _is_stream(path: Path) -> bool:
    """A device or pipe, such as /dev/null, which must be written to and never replaced."""
    return os.path.exists(path) and not os.path.isfile(path)


def _descriptor_named(path: Path) -> int | None:
    """As /dev/stdout names 1. Opened afresh, a file that the shell appends to would be emptied."""
    for _ in range(_MOST_LINKS):
        if path.name.isdecimal() and os.path.realpath(path.parent) == os.path.realpath("/dev/fd"):
            return int(path.name) if os.path.lexists(path) else None
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def _replaceable(path: Path) -> Path:
    """Where any link leads, so that it will point at the new file."""
    with suppress(FileNotFoundError):
        # Renaming would get round the file's permissions, and so would being root.
        if not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
            raise PermissionError(errno.EACCES, "it is read-only")
    return Path(os.path.realpath(path))


def _is_same_file(path: Path, source: str | Path) -> bool:
    try:
        return os.path.samestat(os.stat(path), os.fstat(0) if source == "-" else os.stat(source))
    except OSError:
        return False  # the reader reports a missing input


@contextmanager
def _draft_beside(target: Path, readers: Readers) -> Iterator[BinaryIO]:
    name = target.with_name(f".treecli-{os.urandom(6).hex()}.tmp")
    with on_signal(name.unlink):
        try:
            with (
                open(name, "xb", opener=partial(os.open, mode=0o666 & readers.mode)) as draft,
                on_signal(draft.raw.close),  # Windows cannot remove an open file
            ):
                yield draft
        finally:
            name.unlink(missing_ok=True)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if is_closed_pipe(error):
            raise
        raise TreecliError(
            f"Cannot write {path}: {error.strerror}. Choose another place with {spell('path')}."
        ) from error
