"""Columns as files really spell them."""

from dataclasses import dataclass, field

import pandas as pd


def plain_double(cell):
    return float(pd.to_numeric(cell, errors="coerce"))


def microseconds(pattern="mixed"):
    def read(cell):
        moment = pd.to_datetime(cell, format=pattern, utc=True, errors="coerce")
        return float("nan") if pd.isna(moment) else float(moment.as_unit("us").asm8.astype("int64"))

    return read


def clock(cell):
    moment = pd.to_datetime(f"1970-01-01 {cell}", errors="coerce") if ":" in cell else pd.NaT
    return float("nan") if pd.isna(moment) else float(moment.as_unit("us").asm8.astype("int64"))


@dataclass
class Kind:
    """`cells` are parted by bars. Every loader must be right, but for two sorts, where `export` must name the column.

    Those in `lost` may differ after a warning, and for those in `unread` it fails. A star before a name means portable
    SQL alone.
    """

    cells: str
    postgresql: str = "text"
    options: dict = field(default_factory=dict)
    double: object = None  # a cell as ONNX takes it, if not as text
    lost: str = ""
    unread: str = ""
    unclear_order: bool = False  # of its day, month and year, which is warned of though these loaders guess right

    @property
    def values(self):
        return self.cells.split("|")

    def is_lost_by(self, loader):
        return bool({loader, loader.lstrip("*")} & set(self.lost.split()))

    def is_unread_by(self, loader):
        return bool({loader, loader.lstrip("*")} & set(self.unread.split()))


CODES = {"categorical": ["x"]}
BY_TIME = {"time": "x"}
DAYS = pd.date_range("2023-12-20", periods=40)
PANDAS = "pandas_to_sql pandas_records"
SQL = "sqlite_import pandas_to_sql duckdb postgresql postgresql_as_text"
PORTABLE = " ".join(f"*{loader}" for loader in SQL.split())


def numbers(cells, postgresql="double precision", double=plain_double, lost="", unread="", **options):
    return Kind(cells, postgresql, options, double, lost, unread)


def dates(cells, postgresql="timestamp", pattern="mixed", lost="", unread="", unclear_order=False, **options):
    return Kind(cells, postgresql, options, microseconds(pattern), lost, unread, unclear_order)


KINDS = {
    "whole numbers": numbers("2|9|10|100|-30|", "bigint"),
    "decimals": numbers("|1.5|-0.25|20|.5|3.|+7|1e3|2.5E-7|-1.5e+20|0"),
    "neighbouring doubles": numbers("0.3|0.30000000000000004|0.1|123456789.12345678|123456789.12345679|NA"),
    "float4": numbers("4.8|5.0|5.2|0.1|0.3", "real"),
    "numeric": numbers("1.10|2.25|1000.00|", "numeric(10, 2)"),
    "NaN": numbers("NaN|nan|1|2|3"),
    "infinities": numbers("inf|-inf|0|1|2|"),
    "only infinities": numbers("Infinity|-Infinity"),
    "infinity as a marker": numbers("inf|-inf|1|", na=["inf"]),
    "markers": numbers("NA|n/a|?|-|NULL|None|#N/A|\\N|.||1|2| 3 ", "text"),
    "added markers": numbers("1|2|3|-999|-999.0|8|99.9", na=["-999", "99.9"]),
    "word marker": numbers("1|2|Überfällig|3|", "text", na=["Überfällig"]),
    "ones and zeros": numbers("0|1|", "boolean"),
    "money": numbers("$950|$1,250.50|12%|(30)|7|-$12,000,000|$-3.5|($.25)|US$ 8|", "text", None),
    "other dresses": numbers("1 250|1\xa0300.5|2'500|12,34,567|45-|\u22126|9 %|3 €|1e3|£1,000", "text", None),
    "full-width digits": numbers("\uff11\uff12|\uff13|7", "text", None, unread=SQL),
    "money with a decimal comma": numbers(
        "1.250,50 €|12,5 €|-3 €|7,25|1.250", "text", None, "duckdb", decimal=",", sep=";"
    ),
    "decimal comma": numbers("12,5|-0,25|3|1,125|", "text", None, decimal=",", sep=";"),
    "thousands point": numbers("1.250|2.500|900|3", "text", None, f"{PANDAS} duckdb", decimal=",", sep=";"),
    "units": numbers("2 kg|9kg|-1,250.5 Kg|7|10\xa0kgs|1e3 kg|", "text", None, numeric="x"),
    "units with a decimal comma": numbers("2,5 m²|9 m²|0,25 m²", "text", None, numeric="x", decimal=",", sep=";"),
    "currency codes": numbers("EUR 2|EUR 1,000.50|EUR -3|9 EUR", "text", None, numeric="x"),
    "multiples": numbers("$950|$1.1K|$1,100.5|$2.5M|$-3 million|$0.007B|$7000001", "text", None, numeric="x"),
    "durations": numbers("25:30:00|-1:00:00|0:00:30|0:00:30.5|-0:00:01|100:59:59|", "interval", None, numeric="x"),
    "hours and minutes": numbers("25:30|-1:05|0:30|7|", "text", None, numeric="x"),
    "days": numbers("2 days 04:00:00|0 days 01:00:00", "text", None, unread=SQL, numeric="x"),
    "one word": numbers("|".join([*map(str, range(40)), "inconnu", "Inconnu", ""]), "text"),
    "past the range of doubles": numbers(f"1e400|-1E+400|0.5|2|{'9' * 400}|1e-400|-2|0e999|1e300|1e-300", "numeric"),
    "text": Kind("|O'Neil|red|teal|NA|two words|a,b|100%|back\\slash|?|-"),
    "letter case": Kind("Red|red|RED|École|ÉCOLE|straße|STRASSE|İzmir|Izmir|a|A|ısı|ISI"),
    "case sensitive": Kind("red|RED|Red|blue", options={"case_sensitive": True}),
    "blanks round text": Kind(" red|red |teal\t|\xa0plum|plum|\u3000| NA |two\nlines|two\r\nmore"),
    "many categories": Kind("|".join(f"town {number}" for number in range(45)) + "|"),
    "word marker in text": Kind("red|teal|unknown|Unknown|", options={"na": ["unknown"]}),
    "yes and no": Kind("yes|no|", "boolean"),
    "Yes and No": Kind("Yes|NO|no|NA", "boolean"),
    "y and n": Kind("Y|N|", "boolean"),
    "t and f": Kind("t|f", "boolean"),
    "on and off": Kind("on|off", "boolean"),
    "true and false": Kind("true|false", "boolean"),
    "TRUE and FALSE with gaps": Kind("TRUE|FALSE|", "boolean", {"case_sensitive": True}),
    "two words for yes": Kind("yes|true|no", "boolean", lost="duckdb postgresql"),
    "padded codes": Kind("007|020|010|300|000", "integer"),
    "padded codes with gaps": Kind("00501|01067|10115||NaN", "double precision", {"na": ["NaN"]}),
    "padded marker": Kind("007|020|000|", "integer", {"na": ["000"]}),
    "padded and not": Kind("007|7|020", "integer", lost=f"{PANDAS} postgresql"),
    "long codes": Kind("12345678901234567|12345678901234568|5|", "bigint", CODES, lost=PANDAS),
    "hexadecimal": Kind("0x1F|0x20|0xff"),
    "numbers as categories": Kind("1|1.0|2|30|2.50|1e-7||?", "text", CODES),
    "typed numbers as categories": Kind("1|2|30|2.5|-999|", "numeric(8, 2)", CODES | {"na": ["-999"]}),
    "money as categories": Kind("$5|$1,000|7|", "text", CODES),
    "commas as categories": Kind("1,5|2,25|3|", "text", CODES | {"sep": ";", "decimal": ","}),
    "ones and zeros as categories": Kind("0|1|", "boolean", CODES),
    "versions": Kind("3.1|3.10|007", "numeric", lost=f"{PANDAS} postgresql"),
    "versions as numbers": Kind("3.1|3.10|3.9|4|4.0", "text", CODES, lost=f"{PANDAS} duckdb"),
    "None": Kind("None|Some|All|", lost=PANDAS),
    "NA as a code": Kind("NA|DE|FR|", lost=PANDAS),
    "times of day": Kind("8:05|09:30|10:15:30|17:45:00.50|17:45:00.500001|0:00|23:59:59|", "time", double=clock),
    "times with halves": Kind("8:05 AM|12:10 AM|12:30 PM|5:45 PM|11:59:59pm|NA", "time", double=clock),
    "time marker": Kind("8:05|00:00|17:45|\\N", "text", {"na": ["00:00"]}, clock),
    "times as categories": Kind("8:05|09:30|10:15:30|17:45:00.50|5:46 PM|", "time", CODES),
    "dates as categories": Kind("2024-01-05|2024-01-20|2024-02-03", "date", CODES, lost="*postgresql"),
    "dates": dates("2024-01-05|2024-01-06|2024-02-29|2024-03-01|1999-12-31||NA", "date"),
    "months": dates("2024-01|2024-02|2023-12", "text"),
    "timestamps": dates("2024-01-05 08:00:00|2024-01-05 08:00:01|2024-01-05 23:59:59|2024-01-06 00:00:00|"),
    "T and fractions": dates("2024-01-05T08:00|2024-01-05 08:00:00.000001|2024-01-05T08:00:00.25|2024-01-05"),
    "zulu": dates(
        "2024-01-05T08:00:00Z|2024-01-05T09:00:00Z|2024-01-05T23:30:00Z|1850-06-01T00:00:00Z|", "timestamptz"
    ),
    "offsets": dates(
        "2024-01-05T08:00:00+02:00|2024-01-05T07:00:00Z|2024-01-05T01:00:00.5-0800|2024-01-05 12:00:00+05:30|"
        "2024-01-06 00:30:00+01",
        "timestamptz",
        unread=PORTABLE,
    ),
    "UTC as pandas writes it": dates("2024-01-05 08:00:00+00:00|2024-01-05 09:00:00+00:00|", "timestamptz"),
    "partly zoned": dates(
        "2024-01-05T08:00:00Z|2024-01-05 09:00:00|2024-01-05T07:00:00Z", "timestamptz", lost="duckdb"
    ),
    "date marker": dates("2024-01-05|2024-02-03|1900-01-01|", "date", na=["1900-01-01"]),
    "date marker in another spelling": dates("2024-01-05 08:00:00|1900-01-01 00:00:00|", na=["1900-01-01"]),
    "slashes": dates("2024/01/31|2024/2/1|2023/12/5|", "date"),
    "day first": dates("31/01/2024|1/2/2024|02/01/2024|5/12/2023|", "text", "%d/%m/%Y", unclear_order=True),
    "unclear order": dates("01/02/2024|02/01/2024|03/01/2024", "text", "%m/%d/%Y", "duckdb", date_format="%m/%d/%Y"),
    "short years": dates("1/31/24|2/1/68|12/5/69|7/4/99", "text", "%m/%d/%y", unclear_order=True),
    "points": dates("31.01.2024 09:05|01.02.2024 17:00|31.01.2024 9:06", "text", "%d.%m.%Y %H:%M", unclear_order=True),
    "halves of the day": dates(
        "3/17/2024 9:05 AM|3/17/2024 12:05 AM|3/17/2024 12:05 PM|3/17/2024 1:00:30 pm", unclear_order=True
    ),
    "month names": dates("31 Jan 2024|Feb 1, 2024|2-Mar-24|1st April 2024|Sept 5 2023|August 22nd, 2023", "text"),
    "month and year": dates("Mar-2018|Apr-2018|December 2017", "text"),
    "mail headers": dates("Fri, 05 Jan 2024 08:00:00 GMT|Sat, 06 Jan 2024 07:00:00 GMT", "timestamptz"),
    "Chinese": dates("2024年1月5日|2024年12月1日|2023年3月31日", "text", "%Y年%m月%d日"),
    "digits": dates("20240105|20240203|20231231||0", "integer", "%Y%m%d", date_format="%Y%m%d", na=["0"]),
    "digits that are found": dates("|".join([*DAYS.strftime("%Y%m%d"), ""]), "integer", "%Y%m%d"),
    "digits with a decimal comma": dates("20240105,00|20240203,00|", "text", "%Y%m%d,00", date_format="%Y%m%d"),
    "quarters": Kind("2023-Q4|2024Q1|Q2 2024|3Q2024|q4-2024|", options=BY_TIME),
    "weeks": Kind("2020-W53|2021-W01|2021W2|2021 w10|2021-W10-3|2024-W01|", options=BY_TIME, unread=PORTABLE),
    "year and month": dates("2024 Jan|2024 Feb|2023 Dec|", "text", "%Y %b", **BY_TIME),
    "month, then year": dates("01/2024|2/2024|12/2023|", "text", "%m/%Y", "duckdb", **BY_TIME),
    "a letter in the pattern": dates("2024M01|2024M02", "text", "%YM%m", "", SQL, **BY_TIME),
    "seconds": Kind("1700000000|1700000001|999999999|1700000000.5|", "numeric", BY_TIME, unread=PORTABLE),
    "seconds with a decimal comma": Kind(
        "1700000000,0|1700000001,0|1700000000,5|", "text", BY_TIME | {"decimal": ","}, unread=PORTABLE
    ),
    "milliseconds": Kind("1700000000000|1700000000001|999999999999|", "bigint", BY_TIME, unread=PORTABLE),
    "nanoseconds": Kind("1700000000000000000|1700000001000000000", "bigint", BY_TIME, unread=SQL),
    "digits, day first": dates("01022024|10022024|31012024|", "integer", "%d%m%Y", date_format="%d%m%Y"),
    "short year first": dates(
        "24-01-31|24-02-01|99-12-31", "text", "%y-%m-%d", date_format="%y-%m-%d", unclear_order=True
    ),
    "hours that ignore the half": dates(
        "2024-01-02 09:00 PM|2024-01-02 10:00 AM", "text", "%Y-%m-%d %H:%M %p", "", SQL, date_format="%Y-%m-%d %H:%M %p"
    ),
    "day before month": dates(
        "2024-01-02|2024-02-01|2024-03-01", "text", "%Y-%d-%m", "duckdb", SQL, date_format="%Y-%d-%m"
    ),
}
