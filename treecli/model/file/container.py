"""The outside of a model file: a pickle of five plain values, which we read without ever unpickling it."""

import hashlib
import io
import pickle
import pickletools
import shutil
from typing import Any, BinaryIO

from treecli.common.messages import TreecliError
from treecli.model.file.damage import Impossible, require

FORMAT = "treecli"
START_BYTES = 64

_VALUES = {
    "BININT1",
    "BININT2",
    "BININT",
    "SHORT_BINBYTES",
    "BINBYTES",
    "BINBYTES8",
    "SHORT_BINUNICODE",
    "BINUNICODE",
    "BINUNICODE8",
}
_BOOKKEEPING = {"PROTO", "FRAME", "MEMOIZE"}
_FLAT_DICT = ["EMPTY_DICT", "MARK", "SETITEMS", "STOP"]


def checksum(meta: str, arrays: bytes | memoryview) -> str:
    digest = hashlib.sha256(meta.encode())
    digest.update(arrays)
    return digest.hexdigest()


def write(file: BinaryIO, version: int, meta: str, arrays: bytes) -> None:
    document = {"format": FORMAT, "version": version, "meta": meta, "arrays": arrays}
    pickle.dump(document | {"checksum": checksum(meta, arrays)}, file, protocol=4)


def is_model(start: bytes) -> bool:
    """Whether a file's first bytes are a model's, even a damaged one's."""
    return start.startswith(b"\x80") and FORMAT.encode() in start


def read(file: BinaryIO, name: str, newest: int) -> tuple[int, str, memoryview]:
    """The version, the meta and the arrays, which are a view of the one copy of the file that is made."""
    if not is_model(start := file.read(START_BYTES)):
        raise TreecliError(f"{name} is not a treecli model. `treecli fit` writes one.")
    content = io.BytesIO()
    content.write(start)
    shutil.copyfileobj(file, content)
    cursor = _Cursor(content.getvalue())
    document, is_flat = _parse(cursor)
    if document["format"] != FORMAT or type(version := document["version"]) is not int or version < 1:
        raise ValueError("wrong format")
    if version > newest:
        raise TreecliError(f"{name} is a model of format version {version}, from a newer treecli. Upgrade to open it.")
    require(is_flat and not cursor.read(1), "content, which was not run")
    if checksum(document["meta"], document["arrays"]) != document["checksum"]:
        raise ValueError("wrong checksum")
    return version, document["meta"], memoryview(document["arrays"])


class _Cursor:
    """Bytes as a file whose long reads are views. The unpickler would copy the arrays, and double the memory."""

    def __init__(self, content: bytes) -> None:
        self._rest = memoryview(content)

    def read(self, size: int) -> bytes | memoryview:
        part, self._rest = self._rest[:size], self._rest[size:]
        return part if size > 255 else bytes(part)

    def readline(self) -> bytes:
        raise Impossible("content, which was not run")


def _parse(cursor: Any) -> tuple[dict[Any, Any], bool]:
    """The keys and values up to any that is not plain, and whether they were one whole dict."""
    values, structure = [], []
    for opcode, argument, _ in pickletools.genops(cursor):
        if opcode.name in _VALUES:
            values.append(argument)
        elif opcode.name not in _BOOKKEEPING:
            structure.append(opcode.name)
            if structure != _FLAT_DICT[: len(structure)]:
                break
    return dict(zip(values[::2], values[1::2], strict=False)), structure == _FLAT_DICT and len(values) % 2 == 0
