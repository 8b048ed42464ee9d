"""treecli predict"""

from typing import Annotated

from treecli.cli.shared import ModelFile, OutputFile, Positive, Threshold, argument, open_model, option, output_path
from treecli.cli.terminal import Terminal
from treecli.errors import UsageError
from treecli.io.options import ReadOptions
from treecli.words import quoted

_PRINTED_AT_A_TIME = 1 << 20  # probabilities


def predict(
    model_file: ModelFile,
    data: Annotated[str, argument("DATA", "A CSV, Excel or Parquet file; stdin by default.")] = "-",
    output: OutputFile = None,
    proba: Annotated[bool, option("--proba", help="Add each class's probability.")] = False,
    keep: Annotated[list[str] | None, option(value="COLUMNS", help="Copy these input columns in front.")] = None,
    keep_all: Annotated[bool, option("--keep-all", help="Copy all input columns in front.")] = False,
    name: Annotated[str, option(value="TEXT", help="The header of the predictions.")] = "prediction",
    threshold: Threshold = None,
    positive: Positive = None,
    raw: Annotated[bool, option("--raw", help="Do not guard cells that a spreadsheet would run.")] = False,
    *,
    reading: ReadOptions,
    terminal: Terminal,
) -> None:
    """Predict each row of a table, as CSV.

    \b
    treecli predict model.joblib new.csv > predictions.csv
    treecli predict model.joblib new.csv --proba --keep id
    cat new.csv | treecli predict model.joblib
    """
    from treecli.cli.csv_out import CellWriter, csv_lines
    from treecli.data.new_rows import open_rows
    from treecli.io.table import Cells

    path, model = output_path(output, model_file, data), open_model(model_file)
    classes, decision, writer = (
        model.schema.classes,
        model.decision(threshold, positive),
        CellWriter(raw, terminal.note),
    )
    if proba:
        model.require_classes("--proba")
    with (
        open_rows(data, model.schema, model.used_features, reading, terminal.note) as rows,
        terminal.writing(path) as write,
    ):
        kept = rows.header.names if keep_all else rows.header.require_all(keep or [], "keep")
        shares = [f"proba_{label}" for label in classes if proba]
        _check_clashes(kept, name, shares)
        titles = [rows.header.cells[rows.header.positions[column]].strip() for column in kept]
        header = csv_lines([writer.cell(title)] for title in [*titles, name, *shares])
        for table, values in rows.blocks(texts=kept):
            copied = [cells for column in kept if isinstance(cells := table.columns[column], Cells)]
            for part, outputs in model.ensemble.predict_in_slices(
                values, most_outputs=_PRINTED_AT_A_TIME if proba else None
            ):
                columns = [writer.column(cells.raw, cells.codes[part].tolist()) for cells in copied]
                if classes:
                    columns.append(writer.column(classes, decision.classes(outputs).tolist()))
                if proba or not classes:
                    columns += [list(map(repr, column)) for column in outputs.T.tolist()]
                write(header + csv_lines(columns))
                header = ""
        rows.note_later_rows(terminal.note)


def _check_clashes(kept: list[str], name: str, shares: list[str]) -> None:
    if name in kept or name in shares:
        raise UsageError(
            f"The output would have two columns named {quoted(name)}. Give the predictions another --name."
        )
    for clash in set(kept) & set(shares):
        raise UsageError(f"The output would have two columns named {quoted(clash)}. Leave it out of --keep.")
