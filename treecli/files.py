"""Writing a file whole or not at all."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from treecli.errors import TreecliError, UsageError
from treecli.options import spell


def check_output(path: Path, inputs: Iterable[str | Path | None]) -> None:
    """Refuse, before any work is done, a path that is an input or cannot be written."""
    if os.path.isdir(path):
        raise TreecliError(f"{path} is a folder. Give {spell('path')} a file name.")
    if _is_stream(path):
        return
    for source in inputs:
        if source is not None and os.path.exists(path) and _is_same_file(path, source):
            raise UsageError(f"{path} is an input, and would be overwritten. Give {spell('path')} another name.")
    with _explained(path), _draft_beside(path.resolve()):
        pass


@contextmanager
def written_whole(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once the block has ended well."""
    with _explained(path):
        if _is_stream(path):
            with path.open("wb") as stream:
                yield stream
            return
        target = path.resolve()  # so that a link keeps pointing at the new file
        with _draft_beside(target) as draft:
            yield draft
            draft.flush()
            os.fsync(draft.fileno())
            draft.close()  # Windows cannot rename an open file
            if target.exists():
                shutil.copymode(target, draft.name)
            os.replace(draft.name, target)


def _is_stream(path: Path) -> bool:
    """A device or pipe, such as /dev/null, which must be written to and never replaced."""
    return os.path.exists(path) and not os.path.isfile(path)


def _is_same_file(path: Path, source: str | Path) -> bool:
    try:
        return os.path.samestat(os.stat(path), os.fstat(0) if source == "-" else os.stat(source))
    except OSError:
        return False  # the reader reports a missing input


@contextmanager
def _draft_beside(target: Path) -> Iterator[BinaryIO]:
    name = target.with_name(f".treecli-{os.urandom(6).hex()}.tmp")
    try:
        with name.open("xb") as draft:
            yield draft
    finally:
        name.unlink(missing_ok=True)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise TreecliError(
            f"Cannot write {path}: {error.strerror}. Choose another place with {spell('path')}."
        ) from error
