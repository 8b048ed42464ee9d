"""What differs between databases, as templates. No template has a % sign, which some drivers take for a parameter."""

from dataclasses import dataclass

from treecli.common.messages import UsageError, either, quoted, spell
from treecli.export.sql.literals import DIGITS
from treecli.io.cells.numerals import PLAIN


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """In a template, {0} is a cell or its text."""

    title: str
    fence: str  # after a subquery: it stops the engine from copying an expression into every place that names it
    trimmed: str
    is_plain_number: str
    is_typed_number: str
    is_double: str | None  # whether a cast reads the cell exactly, which is far quicker than reading its text
    double: str = "NULLIF(CAST({0} AS DOUBLE PRECISION), 'NaN')"
    infinity: str = "CAST('Infinity' AS DOUBLE PRECISION)"
    date_as_text: str = "CAST({0} AS TEXT)"
    is_typed_date: str = "COALESCE(NULLIF({0}, {0}), '2000-01-01') = '2000-1-1'"  # a literal takes the column's type
    to_utc: str | None  # from a {local} time in ISO text and its offset in {seconds}
    weekday: str | None  # of an ISO date in text, from 0 for Monday
    composed: str | None = None  # a text in Unicode's NFC. This and the next are for those with regular expressions
    code_point: str | None = None  # in a pattern
    name_bytes: int | None = 63  # PostgreSQL drops the rest of a name
    most_columns: int | None = 1664  # in a subquery
    casts_any_size: bool = False  # whether 1e400 as text casts to infinity. In PostgreSQL it aborts the query


_NUMBER = PLAIN["."].pattern.replace("(?:", "(")

PORTABLE = Dialect(
    title="SQLite, DuckDB and PostgreSQL",
    fence="LIMIT 1000000000000000000 OFFSET 0",
    trimmed="TRIM({0})",
    # SQLite has no patterns, and casts any text to a number without complaint. The first line is a shortcut.
    is_plain_number=(
        f"TRIM({{0}}, {DIGITS}) IN ('', '.') AND {{0}} <> '.'\n"
        f"  OR TRIM(LTRIM(LTRIM(LTRIM(LOWER({{0}}), '+-'), {DIGITS}), '.'), {DIGITS}) IN ('', 'e', 'e+', 'e-')\n"
        "    AND TRIM({0}, '+-.eE') = NULLIF(TRIM({0}, '+-.'), '')\n"
        "    AND SUBSTR({0}, 2, 1) NOT IN ('+', '-') AND REPLACE({0}, '..', '') = {0}"
    ),
    # DuckDB and PostgreSQL give a literal the column's type. In SQLite a number sorts before any text.
    is_typed_number=(
        "(COALESCE(NULLIF({0}, {0}), '1') = '01'\n  OR COALESCE({0}, {0}) < '+0' AND CAST({0} AS TEXT) >= '+0')"
    ),
    is_double=None,
    infinity="1.5e308",
    to_utc=None,
    weekday=None,
)
DIALECTS = {
    "sqlite": Dialect(
        title="SQLite",
        fence="LIMIT -1 OFFSET 0",
        trimmed="TRIM({0}, CHAR(32, 9, 10, 13))",
        is_plain_number="CAST({0} AS NUMERIC) = {0}",  # the comparison converts only a text that is wholly a number
        is_typed_number="TYPEOF({0}) <> 'text'",
        is_double="TYPEOF({0}) IN ('real', 'integer')",
        double="CAST({0} AS REAL)",
        infinity="9e999",
        name_bytes=None,
        most_columns=2000,
        casts_any_size=True,
        to_utc="DATETIME(SUBSTR({local}, 1, 19), -{seconds} || ' seconds') || SUBSTR({local}, 20)",
        weekday="CAST(JULIANDAY({0}) + 0.5 AS INTEGER) - CAST((JULIANDAY({0}) + 0.5) / 7 AS INTEGER) * 7",
    ),
    "duckdb": Dialect(
        title="DuckDB",
        fence="",
        name_bytes=None,
        most_columns=None,
        casts_any_size=True,
        trimmed="TRIM({0}, E' \\t\\n\\r')",
        is_plain_number=f"REGEXP_FULL_MATCH({{0}}, '{_NUMBER}')",
        is_typed_number="TYPEOF({0}) <> 'VARCHAR'",
        is_double="TYPEOF({0}) IN ('DOUBLE', 'BIGINT', 'INTEGER')",
        to_utc="CAST(CAST(SUBSTR({local}, 1, 19) AS TIMESTAMP) - TO_SECONDS({seconds}) AS TEXT) || SUBSTR({local}, 20)",
        weekday="ISODOW(CAST({0} AS DATE)) - 1",
        composed="NFC_NORMALIZE({0})",
        code_point="\\x{{{:X}}}",
    ),
    "postgresql": Dialect(
        title="PostgreSQL",
        fence="OFFSET 0",
        trimmed="TRIM({0}, E' \\t\\n\\r')",
        is_plain_number=f"{{0}} ~ '^{_NUMBER}$'",
        is_typed_number="JSON_TYPEOF(TO_JSON({0})) <> 'string'",
        is_double="PG_TYPEOF({0}) IN ('float8', 'int8', 'int4')",  # a numeric may be too large to cast
        date_as_text="TO_JSON({0}) #>> '{{}}'",  # ISO, whatever the DateStyle
        to_utc="TO_CHAR(CAST({local} AS TIMESTAMP) - {seconds} * INTERVAL '1 second', 'YYYY-MM-DD HH24:MI:SS.US')",
        weekday="CAST(EXTRACT(ISODOW FROM CAST({0} AS DATE)) AS INTEGER) - 1",
        composed="NORMALIZE({0}, NFC)",
        code_point="\\U{:08X}",
    ),
}


def dialect_named(name: str | None) -> Dialect:
    if name and name.lower() not in DIALECTS:
        raise UsageError(f"There is no dialect {quoted(name)}. {spell('dialect')} takes {either(list(DIALECTS))}.")
    return DIALECTS[name.lower()] if name else PORTABLE
