"""Saving and opening models. container.py has the file's five keys, and each format version has its reader."""

import json
import shutil
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from treecli.common.messages import TreecliError, spell
from treecli.common.output_files import Output, atomic_write
from treecli.common.permissions import UNRESTRICTED
from treecli.model.file import container, v3
from treecli.model.file.damage import refusing_damage
from treecli.model.file.legacy import v1
from treecli.model.trained import Trained

_READERS = {1: v1.read, 2: v3.read, 3: v3.read}
VERSION = max(_READERS)


def write_model(model: Trained, file: BinaryIO, jobs: int | None = None) -> None:
    container.write(file, VERSION, *v3.write(model, jobs))


def check_replaceable(output: Output) -> None:
    """A model may take the place of another model, but never of a file that could be someone's data."""
    with suppress(OSError):  # one that cannot be read is not known to be a model
        if not output.replaces_content:
            return
        with output.path.open("rb") as file:
            if container.is_model(file.read(container.START_BYTES)):
                return
    raise TreecliError(
        f"{output.path} is not a treecli model, and would be overwritten. "
        f"Move it, or give {spell('path')} another name."
    )


def save_model(model: Trained, output: Output, jobs: int | None = None, previous: Path | None = None) -> None:
    """`previous` gets a copy of the model that is replaced, once the new one has been written out."""
    check_replaceable(output)
    with atomic_write(output) as file:
        write_model(model, file, jobs)
        if previous:
            with output.path.open("rb") as old, atomic_write(Output(previous, UNRESTRICTED.of(output.path))) as copy:
                shutil.copyfileobj(old, copy)


def read_model(file: BinaryIO, name: str) -> Trained:
    with refusing_damage(name):
        version, meta, arrays = container.read(file, name, VERSION)
        return _READERS[version](json.loads(meta), arrays, name)


def load_model(path: Path) -> Trained:
    try:
        with path.open("rb") as file:
            return read_model(file, str(path))
    except OSError as error:
        raise TreecliError(f"Cannot read the model {path}: {error.strerror}. `treecli fit` writes one.") from None
