"""One table, saved as many programs might have saved it, gives one model."""

import bz2
import csv
import gzip
import io
import lzma
import unicodedata

import numpy as np
import pandas as pd
import pytest
from tables import mixed_table, nodes_of, plain_tree, use_blocks_of, write, zipped

PACKERS = [gzip.compress, bz2.compress, lzma.compress, lambda data: zipped(table=data), *[bytes] * 6]


def pick(random, choices):
    return choices[random.integers(len(choices))]


def as_text(frame, random):
    separator = pick(random, [*",;\t|", " "])
    decimal = "." if separator == "," else pick(random, ".,")
    gap, pad = pick(random, ["NA"] if separator == " " else ["", "NA"]), pick(random, ["", " "])
    dates = pick(random, ["%Y-%m-%d %H:%M", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d %b %Y %H:%M:%S"])
    money, form, no_number = pick(random, ["", "$"]), pick(random, ["NFC", "NFD"]), pick(random, [gap, "\\N", "."])
    times, names = pick(random, ["%H:%M", "%I:%M:%S %p"]), random.integers(2)

    def spelled(value):
        if isinstance(value, float):
            return (
                no_number
                if np.isnan(value)
                else pad + money + np.format_float_positional(value, trim="-").replace(".", decimal)
            )
        if value is pd.NaT or value is None:
            return gap
        return value + pad if isinstance(value, str) else value.strftime(dates if hasattr(value, "year") else times)

    options = pick(random, [{}, {}, {"quote": "'"}, {"escape": "\\"}])
    text, ending = io.StringIO(), pick(random, ["\n", "\r\n", "\r"])
    writer = csv.writer(
        text,
        delimiter=separator,
        lineterminator=ending,
        quoting=pick(random, [csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        quotechar=options.get("quote", '"'),
        escapechar=options.get("escape"),
        doublequote="escape" not in options,
    )
    text.write(f"# made on Monday, by hand{ending}" * random.integers(3))
    writer.writerows([["A title"], []] * random.integers(2) + [list(frame)])
    texts = frame.astype({"colour": object, "town": object}).fillna({"colour": gap, "town": gap})
    for number, row in enumerate(texts.itertuples(index=False)):
        cells = [*[f"row{number}"] * names, *map(spelled, row), *[""] * (0 if names else random.integers(2))]
        writer.writerows(
            [cells[: len(row) + names] if separator == " " else cells] + [[]] * int(random.random() < 0.02)
        )
    return unicodedata.normalize(form, text.getvalue()).encode(pick(random, ["utf-8", "utf-8-sig"])), options


def as_workbook(frame, random):
    engine, file = pick(random, ["xlsxwriter", "xlsxwriter", "odf"]), io.BytesIO()
    pytest.importorskip(engine)
    settings = {"options": {"date_1904": bool(random.integers(2))}} if engine == "xlsxwriter" else {}
    with pd.ExcelWriter(file, engine=engine, engine_kwargs=settings) as book:
        pd.DataFrame().to_excel(book, sheet_name="empty")
        top = int(random.integers(3))
        pd.DataFrame([["A title"]] * bool(top)).to_excel(book, sheet_name="table", index=False, header=False)
        corner = {"startrow": top, "startcol": int(random.integers(3))} if engine == "xlsxwriter" else {}
        gap = pick(random, ["", "NA", "#N/A"])
        frame.to_excel(book, sheet_name="table", index=False, na_rep=gap, **corner)
    return file.getvalue(), {}


def as_parquet(frame, random):
    pa, file = pytest.importorskip("pyarrow"), io.BytesIO()
    zone = pick(random, [None, "Asia/Tokyo"])
    types = {
        "size": pick(random, [float, pd.ArrowDtype(pa.decimal128(30, 9))]),
        "count": pick(random, ["int8", "float32", "str"]),
        "colour": pick(random, ["category", "str"]),
        "day": f"datetime64[{pick(random, ['ms', 'ns'])}]",
    }
    typed = frame.astype(types)
    typed["day"] = typed["day"].dt.tz_localize("UTC").dt.tz_convert(zone)
    typed.index = random.permutation(len(typed))
    typed.to_parquet(file, row_group_size=pick(random, [70, 1000]), compression=pick(random, ["snappy", "zstd"]))
    return file.getvalue(), {}


@pytest.mark.parametrize("classes", [0, 3])
@pytest.mark.parametrize(("save", "seeds"), [(as_text, 40), (as_workbook, 8), (as_parquet, 8)])
def test_one_table_in_many_spellings_gives_one_model(save, seeds, classes, monkeypatch):
    frame = mixed_table(1, 250, classes).round({"size": 6, "y": 6} if not classes else {"size": 6})
    frame["colour"] = frame["colour"].replace({"red": 'the "réd", or so', "teal": "O'Neil"})
    frame["time"] = [None if moment is pd.NaT else moment.time() for moment in frame["day"][::-1]]
    expected = plain_tree(frame)
    for seed in range(seeds):
        random = np.random.default_rng(seed)
        use_blocks_of(pick(random, [900, 1 << 20]), monkeypatch)
        data, options = save(frame, random)
        model = plain_tree(write(pick(random, PACKERS)(data)), **options)
        assert repr(nodes_of(model)) in {
            unicodedata.normalize(form, repr(nodes_of(expected))) for form in ("NFC", "NFD")
        }, seed
        assert model.predict("data.csv", **options).tolist() == expected.predict(frame).tolist(), seed
