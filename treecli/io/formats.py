"""Knowing a file's format by its first bytes, whatever it is called."""

import re

from treecli.common.messages import TreecliError

GLANCE = 1 << 13  # bytes
TEXT, WORKBOOK, PARQUET, ZIP = "text", "workbook", "Parquet", "zip"
COMPRESSIONS = {"gzip": "gzip", "bzip2": "bz2", "xz": "lzma"}  # each one's module in the standard library

_READ = {
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)",
    "xz": rb"\xfd7zXZ\0",
    ZIP: rb"PK(?:\x03\x04|\x05\x06)",
    WORKBOOK: rb"\xd0\xcf\x11\xe0",
    PARQUET: rb"PAR1\x15",
}
_ARCHIVES = {
    "compressed with zstd": rb"\x28\xb5\x2f\xfd",
    "compressed with LZ4": rb"\x04\x22\x4d\x18",
    "compressed with Unix compress": rb"\x1f\x9d",
    "a 7z archive": rb"7z\xbc\xaf",
    "a RAR archive": rb"Rar!\x1a",
    "a tar archive": rb"(?s).{257}ustar(?:\0|  \0)",
}
_BINARY = {
    "an Arrow (Feather) file": rb"ARROW1\0|FEA1\0",
    "an Avro file": rb"Obj\x01",
    "an ORC file": rb"ORC[\0-\x08\x11]|ORC\n[\0-\x1f]",
    "an HDF5 file": rb"\x89HDF",
    "a NumPy file": rb"\x93NUMPY",
    "a MATLAB file": rb"MATLAB \d\.\d MAT-file",
    "an R data file": rb"RDX\d\n|X\n\0\0\0[\x02\x03]",
    "a Stata file": rb"<stata_dta>|[\x6e-\x73][\x01\x02]\x01\0",
    "an SPSS file": rb"\$FL[23]@",
    "a SAS file": rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}",
    "a SQLite database": rb"SQLite format 3\0",
    "a DuckDB database": rb"(?s).{8}DUCK.\0\0\0",
    "a PDF file": rb"%PDF-",
    "a picture": rb"\x89PNG|\xff\xd8\xff",
    "a model or pickle file": rb"\x80[\x04\x05]\x95",
}
_OTHER_TEXT = {
    "an ARFF file": rb"(?i)(?:\s|%[^\n]*\n)*+@relation\s",
    "JSON": rb'\s*(?:\[\s*)?\{\s*"[^"]*"\s*:|\s*\[\s*\[\s*[-"\d]',
    "an HTML page": rb"(?i)\s*<(?:!doctype html|html|table)[\s>]",
    "XML": rb"\s*<\?xml",
    "a Git LFS pointer": rb"version https://git-lfs",
}


def _first_match(patterns: dict[str, bytes], start: bytes) -> str | None:
    return next((name for name, pattern in patterns.items() if re.match(pattern, start)), None)


def format_of(source: str, start: bytes, said_to_be_delimited: bool) -> str:
    """The format that a file's first bytes show. One that is not read is an error that names it."""
    if known := _first_match(_READ, start):
        return known
    if what := _first_match(_ARCHIVES, start):
        raise TreecliError(f"{source} is {what}, which treecli does not read. Unpack it first.")
    what = _first_match(_BINARY, start)
    if not what and not said_to_be_delimited:
        what = _first_match(_OTHER_TEXT, start.removeprefix(b"\xef\xbb\xbf"))
    if what:
        raise TreecliError(f"{source} is {what}, which treecli does not read. Save the table as CSV, Excel or Parquet.")
    return TEXT
