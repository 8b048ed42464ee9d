import csv
import io

import numpy as np

from treecli.kernel.records import scan_records


def test_the_record_scanner_splits_text_as_the_csv_module_does():
    random = np.random.default_rng(0)
    for _ in range(3000):
        text = "".join(random.choice(list('ab0,,"\n '), random.integers(1, 25))) + "\n"
        used, _, shapes = scan_records(text.encode(), ord(","), np.zeros(3, np.uint8))
        records = list(csv.reader(io.StringIO(text[:used]), skipinitialspace=True))
        assert [max(cells, 1) for cells in shapes[:, 1]] == [max(len(cells), 1) for cells in records], text
