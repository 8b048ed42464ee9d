"""The zip archive that an .xlsx or .ods file is."""

from typing import IO
from zipfile import ZipFile

from treecli.common.messages import TreecliError

_ALWAYS_READ_BYTES = 16 << 20
_MOST_EXPANSION = 200  # real sheets unpack to between 5 and 70 times their size


class Archive:
    """Finds members as spreadsheet programs do: in any letter case, and with either kind of slash."""

    def __init__(self, source: str, stream: IO[bytes]) -> None:
        self.source, self._zip = source, ZipFile(stream)
        self._members = {_key(member.filename): member for member in self._zip.infolist()}
        self._allowance = _ALWAYS_READ_BYTES

    def __contains__(self, name: str) -> bool:
        return _key(name) in self._members

    def open(self, name: str) -> IO[bytes]:
        member = self._members[_key(name)]
        excess = max(member.file_size - _MOST_EXPANSION * member.compress_size, 0)
        if excess > self._allowance:
            raise too_large(self.source)
        self._allowance -= excess
        return self._zip.open(member)

    def read(self, name: str) -> bytes:
        with self.open(name) as member:
            return member.read()


def too_large(source: str) -> TreecliError:
    return TreecliError(
        f"{source} expands to over {_MOST_EXPANSION} times its size, which is past the limit for a workbook. "
        "Save the sheet as CSV."
    )


def has_password(source: str) -> TreecliError:
    return TreecliError(f"{source} is a workbook with a password. Save a copy without one.")


def _key(name: str) -> str:
    return name.replace("\\", "/").lstrip("/").lower()
