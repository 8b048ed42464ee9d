"""Saving and opening models. container.py has the file's five keys, and each format version has its reader."""

import json
from pathlib import Path
from typing import BinaryIO

from treecli.errors import TreecliError
from treecli.files import written_whole
from treecli.model.file import container, v1, v2
from treecli.model.file.damage import refusing_damage
from treecli.model.model import Trained

_READERS = {1: v1.read, 2: v2.read}
VERSION = max(_READERS)


def write_model(model: Trained, file: BinaryIO, jobs: int | None = None) -> None:
    container.write(file, VERSION, *v2.write(model, jobs))


def save_model(model: Trained, path: Path, jobs: int | None = None) -> None:
    with written_whole(path) as file:
        write_model(model, file, jobs)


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
