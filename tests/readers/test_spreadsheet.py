import io

import numpy as np
import pandas as pd

from kernelsweep.analyses.spreadsheet import csv_bytes


def test_tables_round_trip_through_pandas():
    rng, n = np.random.default_rng(0), 70_000
    table = pd.DataFrame(
        {
            "score": rng.normal(size=n) * 10.0 ** rng.integers(-300, 300, n),
            "percent": rng.choice([15.0, np.nan, -np.inf], n),
            "whole": rng.choice([1.0, 2.0], n),
            "count": rng.integers(-5, 5, n),
            "shared": rng.random(n) < 0.5,
            "größe, cm": rng.choice(["plain", 'a "b"', "c,d", "e\nf", "é"], n),
        }
    )
    back = pd.read_csv(io.BytesIO(csv_bytes(table)))
    pd.testing.assert_frame_equal(back, table, check_exact=True)


def test_text_cannot_become_a_formula_and_numbers_stay():
    cells = ["=1+1", "+a", "-1+2", "@b", " =c", "\td", "-1", "+2.5e-3", "a-b"]
    lines = csv_bytes(pd.DataFrame({"=x": cells, "n": -1.5})).decode().splitlines()
    assert lines[0] == "'=x,n"
    assert lines[1:] == [f"'{c},-1.5" for c in cells[:6]] + [f"{c},-1.5" for c in cells[6:]]


def test_mixed_missing_and_empty():
    table = pd.DataFrame(
        {
            "mixed": [True, 1, None, "exact"],
            "n": pd.array([1, None, 3, 4], "Int64"),
            "kind": pd.Categorical(["u", "v", None, "u"]),
            "none": np.nan,
        }
    )
    assert csv_bytes(table) == b"mixed,n,kind,none\nTrue,1,u,\n1,,v,\n,3,,\nexact,4,u,\n"
    assert csv_bytes(table[["n"]]) == b'n\n1\n""\n3\n4\n'
    assert csv_bytes(table[:0]) == b"mixed,n,kind,none\n"
