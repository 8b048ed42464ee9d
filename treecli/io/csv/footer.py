"""Finding where a delimited file's rows end, and a footer or another table starts."""

import numpy as np

from treecli.io.csv.records import Records
from treecli.io.structure.header_search import TableLayout
from treecli.io.structure.row_profile import LONGEST_FOOTER, RowProfile

_MOST_GAPS = 20  # looked at in a piece of the file, so that many blank lines do not slow the reading


class FooterFinder:
    def __init__(self, layout: TableLayout) -> None:
        self._layout, self._profile = layout, RowProfile(layout.sample)

    def cut(self, records: Records, is_last: bool, is_paused: bool) -> tuple[Records, int | None]:
        """The records that are sure to be the table's, and the line that a footer starts at if they are its last.

        Those that are not returned, if there is no footer yet, must be offered again with what follows them.
        """
        is_filled = records.shapes["filled"] > 0
        if is_filled.all() or not self._layout.may_have_footer or not self._layout.sample:
            return records, None
        filled = np.flatnonzero(is_filled)
        for gap in np.flatnonzero(~is_filled & np.r_[True, is_filled[:-1]])[-_MOST_GAPS:].tolist():
            below = filled[filled.searchsorted(gap) :][:LONGEST_FOOTER].tolist()
            if below and records.cells(below[0]) == self._layout.titles:  # files that were joined end to end
                continue
            ends, is_short = self._profile.ends_table(map(records.cells, below)), len(is_filled) - gap < LONGEST_FOOTER
            if ends or (ends is None and below and is_last and len(below) < LONGEST_FOOTER):
                return records.first(gap), int(records.first_lines[below[0]])
            if ends is None and is_short and not is_last and (below or not is_paused):
                return records.first(gap), None
        return records, None
