import sys
from pathlib import Path

import numpy as np
import pytest

from benchmarks import __main__ as command
from benchmarks import tables
from benchmarks.learners import Gaintree, ScikitLearn
from benchmarks.process import run
from benchmarks.rows import race_row
from benchmarks.sides import Bench, Result
from benchmarks.workloads import Data, Work


@pytest.fixture
def benchmark(monkeypatch, capsys):
    """Run the command here, without pinning the test process, and give the cells of its rows."""
    monkeypatch.setattr(command, "keep_to_two_cores", lambda: None)

    def rows(line):
        assert command.main([*line.split(), "--repeats", "1"]) == 0
        printed = capsys.readouterr().out
        return printed, [row.strip("| ").split(" | ") for row in printed.splitlines() if row.startswith("| ")]

    return rows


def test_a_race_reports_both_sides_and_names_what_is_absent(benchmark, tmp_path):
    printed, (header, row) = benchmark(
        f"small-150 c45-adult --data {tmp_path.as_posix()} --rscript no-such-program --peers sklearn c50"
    )
    cells = dict(zip(header, row, strict=False))
    assert cells["Peer"] == "scikit-learn"
    assert float(cells["Ratio"].removesuffix("x")) > 0
    ours, theirs = map(float, cells["Accuracy or RMSE"].split(" / "))
    assert ours == pytest.approx(theirs, abs=0.08)
    assert "Not installed: C5.0" in printed
    assert f"not in {tmp_path}: c45-adult" in printed


def test_the_ratio_is_their_time_over_ours():
    assert race_row("w", "ydf", Result(0.5), Result(2.5))[2:5] == ["500 ms", "2.5 s", "5.0x"]
    assert race_row("w", "ydf", Result(error="boom"), Result(2.5))[2:5] == ["FAILED: boom", "2.5 s", ""]


def test_an_earlier_release_is_not_given_this_checkout(tmp_path):
    bench = Bench(tmp_path, command.parse(["--earlier", sys.executable]))
    (tmp_path / "earlier").mkdir()
    (tmp_path / "earlier" / "probe.py").write_text("import benchmarks; print(benchmarks.__file__)")
    assert Path(bench.once("earlier", "probe", None).output.strip()).is_relative_to(tmp_path)


def test_a_slow_side_is_not_run_again(tmp_path):
    for enough, runs in (("0.001", 1), ("100", 3)):
        bench = Bench(tmp_path, command.parse(["--enough", enough]))
        assert bench.command("gaintree", "platform", None).runs == runs


def test_workloads_are_chosen_by_first_words_or_pattern():
    assert command.parse(["small", "*-letter"]).workloads == [
        *("cart-letter", "ccp-letter", "c45-letter", "small-150", "small-1000")
    ]
    with pytest.raises(SystemExit):
        command.parse(["nonsense"])


def test_both_sides_grow_the_same_tree_on_the_same_table():
    work = Work(Data(3000), max_depth=4)
    train, test = tables.load(work.data, 0, Path())
    ours, theirs = Gaintree(work), ScikitLearn(work)
    ours.fit(train)
    theirs.fit(tables.load(work.data, 0, Path())[0])
    assert np.mean(ours.predict(test.X) == theirs.predict(test.X)) > 0.999


def test_a_child_that_overruns_is_stopped(tmp_path):
    finished = run([sys.executable, "-c", "import time; time.sleep(60)"], tmp_path, timeout=0.2)
    assert finished.status != 0
    assert "stopped after" in finished.errors
