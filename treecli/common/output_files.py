"""Writing a file whole or not at all."""

import errno
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

from treecli.common.input_files import files_of
from treecli.common.messages import TreecliError, UsageError, spell
from treecli.common.permissions import UNRESTRICTED, Permissions
from treecli.common.signal_cleanup import on_signal

_MOST_LINKS = 40


class Output(NamedTuple):
    """A file to write."""

    path: Path
    permissions: Permissions = UNRESTRICTED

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
            with _draft_beside(_replaceable(path), UNRESTRICTED):
                pass


@contextmanager
def atomic_write(output: Output) -> Iterator[BinaryIO]:
    """A file that takes the output's place only once the block has ended well."""
    path, permissions = output
    with _explained(path):
        descriptor = _descriptor_named(path)
        if descriptor is not None or _is_stream(path):
            with open(path if descriptor is None else os.dup(descriptor), "wb") as stream:
                yield stream
            return
        target = _replaceable(path)
        with _draft_beside(target, permissions) as draft:
            own = os.fstat(draft.fileno())
            os.chmod(draft.name, permissions.narrowed((target.stat() if target.exists() else own).st_mode, own.st_gid))
            yield draft
            draft.flush()
            os.fsync(draft.fileno())
            draft.close()  # Windows cannot rename an open file
            os.replace(draft.name, target)


def is_closed_pipe(error: OSError) -> bool:
    """Whether a write failed for a closed pipe. Windows calls that invalid, as it does a bad file name."""
    return isinstance(error, BrokenPipeError) or (
        sys.platform == "win32" and error.errno == errno.EINVAL and error.filename is None
    )


def _is_stream(path: Path) -> bool:
    """A device or pipe, such as /dev/null, which must be written to and never replaced."""
    return os.path.exists(path) and not os.path.isfile(path)


def _descriptor_named(path: Path) -> int | None:
    """The descriptor that a path names, as /dev/stdout names 1. Reopening it would empty an appended file."""
    for _ in range(_MOST_LINKS):
        if path.name.isdecimal() and os.path.realpath(path.parent) == os.path.realpath("/dev/fd"):
            return int(path.name) if os.path.lexists(path) else None
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def _replaceable(path: Path) -> Path:
    """The writable file that a path or link leads to, so that the link will point at the new file."""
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
def _draft_beside(target: Path, permissions: Permissions) -> Iterator[BinaryIO]:
    name = target.with_name(f".treecli-{os.urandom(6).hex()}.tmp")
    with on_signal(name.unlink):
        try:
            with (
                open(name, "xb", opener=partial(os.open, mode=0o666 & permissions.mode)) as draft,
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
