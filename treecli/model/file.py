"""The model file: a pickle of five plain values, which opens without running any code."""

import hashlib
import io
import json
import pickle
import pickletools
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

from treecli.errors import TreecliError
from treecli.files import written_whole
from treecli.model import meta, packing
from treecli.model.model import Trained

FORMAT = "treecli"
VERSION = 1

# All that plain data needs. Anything else could build objects or claim memory.
_PLAIN_OPCODES = {
    *("PROTO", "FRAME", "STOP", "MEMOIZE", "BINGET", "MARK", "EMPTY_DICT", "SETITEM", "SETITEMS"),
    *("SHORT_BINUNICODE", "BINUNICODE", "BINUNICODE8", "SHORT_BINBYTES", "BINBYTES", "BINBYTES8"),
    *("BININT", "BININT1", "BININT2", "BINFLOAT", "NONE", "NEWTRUE", "NEWFALSE", "EMPTY_LIST", "APPEND", "APPENDS"),
}


class _PlainUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError("a model holds no objects")


def checksum(description: str, arrays: bytes) -> str:
    digest = hashlib.sha256(description.encode())
    digest.update(arrays)
    return digest.hexdigest()


def save_model(model: Trained, path: Path) -> None:
    import joblib

    contents, arrays = packing.pack(model.trees)
    description = json.dumps(meta.describe(model.schema, model.report) | {"trees": contents}, separators=(",", ":"))
    document = {
        "format": FORMAT,
        "version": VERSION,
        "meta": description,
        "arrays": arrays,
        "checksum": checksum(description, arrays),
    }
    with written_whole(path) as file:
        joblib.dump(document, file, protocol=4)  # given a name that ends in .gz, it would compress


def load_model(path: Path) -> Trained:
    try:
        with path.open("rb") as file:
            return read_model(file, str(path))
    except OSError as error:
        raise TreecliError(f"Cannot read the model {path}: {error.strerror}. `treecli fit` writes one.") from None


def read_model(file: BinaryIO, name: str) -> Trained:
    start = file.read(64)
    if not start.startswith(b"\x80") or FORMAT.encode() not in start:
        raise TreecliError(f"{name} is not a treecli model. `treecli fit` writes one.")
    try:
        document = _unpickle(start + file.read())
        if document["format"] != FORMAT or type(version := document["version"]) is not int or version < 1:
            raise ValueError("wrong format")
        if version <= VERSION:
            return _restore(document)
    except (
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        OverflowError,
        RecursionError,
        pickle.PickleError,
    ) as error:
        reason = str(error) if str(error).startswith("impossible") else "cut short or altered"
        raise TreecliError(f"{name} is a damaged model file ({reason}). Copy or fit it again.") from None
    raise TreecliError(f"{name} is a model of format version {version}, from a newer treecli. Upgrade to open it.")


def _unpickle(content: bytes) -> Any:
    for opcode, _, position in pickletools.genops(content):
        if opcode.name not in _PLAIN_OPCODES or (opcode.name == "STOP" and position != len(content) - 1):
            raise ValueError("impossible content, which was not run")
    try:
        return _PlainUnpickler(io.BytesIO(content)).load()
    except EOFError:
        raise ValueError("cut short") from None


def _restore(document: dict[str, Any]) -> Trained:
    if checksum(document["meta"], document["arrays"]) != document["checksum"]:
        raise ValueError("wrong checksum")
    described = json.loads(document["meta"])
    schema, report = meta.restore(described)
    return Trained(schema, packing.unpack(described["trees"], document["arrays"], schema), report)
