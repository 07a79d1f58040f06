"""Commands must not cost the user a file, or leave two answers in one folder."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from workspace import Workspace

SMALL = {
    "datasets": {"made": {"generator": "gaussian", "samples": 40}},
    "analyses": {"a": {"kind": "dependence", "data": "made"}},
}


@pytest.fixture
def table(command):
    values = np.random.default_rng(0).normal(size=(30, 3))
    pd.DataFrame(values, columns=list("abc")).to_csv("t.csv", index=False)


def listing(folder):
    return {str(path.relative_to(folder)) for path in Path(folder).rglob("[!.]*.*")}


def test_an_output_that_is_an_input_is_refused(table, command):
    mine = Path("t.csv").rename("embeddings.csv").read_bytes()
    with pytest.raises(SystemExit, match=r"embeddings\.csv is an input"):
        command("embed", "embeddings.csv", "--out", ".")
    assert listing(".") == {"embeddings.csv"}
    assert Path("embeddings.csv").read_bytes() == mine


def test_an_earlier_answer_that_is_now_the_input_is_not_withdrawn(table, command):
    command("embed", "t.csv", "--out", "o")
    with pytest.raises(SystemExit, match="is an input"):
        command("matrix", "o/embeddings.csv", "--out", "o")
    assert "model.npz" in listing("o")


def test_a_folder_holds_one_answer(table, command):
    command("matrix", "t.csv", "--out", "alone")
    command("compare", "t.csv", "--y", "c", "--out", "o")
    Path("o/notes.txt").write_text("mine")
    command("matrix", "t.csv", "--out", "o")
    assert listing("o") == listing("alone") | {"notes.txt"}


def test_a_new_model_withdraws_the_rows_that_the_old_one_placed(table, command):
    command("embed", "t.csv", "--out", "o")
    command("embed", "t.csv", "--model", "o/model.npz", "--out", "o")
    assert {"model.npz", "projected.csv"} < listing("o")
    command("embed", "t.csv", "--kernel", "linear", "--out", "o")
    assert "projected.csv" not in listing("o")


def test_a_report_replaces_only_our_own(tmp_path):
    space = Workspace(tmp_path, SMALL)
    (tmp_path / "report.html").write_text("mine")
    for _ in range(2):
        assert "The report is report-2.html" in space.call("report").stderr
    assert (tmp_path / "report.html").read_text() == "mine"
    assert sorted(path.name for path in tmp_path.glob("*.html")) == ["report-2.html", "report.html"]


def test_cleaning_spares_what_another_config_made(tmp_path):
    space = Workspace(tmp_path, SMALL)
    (tmp_path / "config.yaml").rename(tmp_path / "mine.yaml")
    space.run("--config", "mine.yaml")
    mine = space.artifacts()
    space.call("clean")  # With the built-in config.
    assert space.artifacts() == mine

    space.configure(SMALL | {"analyses": {"b": SMALL["analyses"]["a"] | {"measure": "ka"}}})
    assert space.run() == {"score": 1, "table": 1}
    space.configure(SMALL | {"seed": 1})
    space.call("clean")
    assert space.artifacts() == mine
