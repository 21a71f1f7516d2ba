"""table.tex and table.md."""

import os
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from runner.compare import compare_sweep

SPREAD = np.array([-0.02, 0.01, 0.0, 0.02, -0.01])
AWKWARD = ["[a]_b & 5% #1 ${x}^~", r"*\input{x} <1|2> --", "账户 été łąka"]


def test_the_best_are_bold_and_mean_ranks_share_ties(sweep):
    for dataset, scores in {"x|y": (0.9, 0.8, 0.7), "*z*": (0.6, 0.6, 0.5)}.items():
        for algo, score in zip("abc", scores, strict=True):
            sweep.add(score + SPREAD, dataset=dataset, algo=algo)
    compare_sweep(sweep.folder)
    assert (sweep.folder / "table.md").read_text(encoding="utf-8").splitlines()[2:] == [
        "| Dataset | a | b | c |",
        "| :-- | --: | --: | --: |",
        r"| x\|y | **0.9000** | 0.8000 | 0.7000 |",
        r"| \*z\* | **0.6000** | **0.6000** | 0.5000 |",
        "| Mean rank | **1.25** | 1.75 | 3.00 |",
    ]
    assert "\\midrule\nMean rank & \\textbf{1.25} & 1.75 & 3.00" in (sweep.folder / "table.tex").read_text(
        "utf-8"
    )


def test_many_configurations_become_the_rows(sweep):
    for depth in range(1, 8):
        sweep.add(0.5 + depth / 100 + SPREAD, max_depth=depth)
    compare_sweep(sweep.folder)
    lines = (sweep.folder / "table.md").read_text(encoding="utf-8").splitlines()
    assert (lines[2], lines[4]) == ("| Configuration | d | Mean rank |", "| 7 | **0.5700** | **1.00** |")


@pytest.mark.parametrize("document", ["table", "paper"])
def test_awkward_names_compile_alone_and_in_a_paper(sweep, document):
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        (pytest.fail if os.environ.get("GAINTREE_FULL_TESTS") else pytest.skip)(
            "needs pdflatex and pdftotext"
        )
    for dataset in AWKWARD:
        for algo, score in (("a_b", 0.8), ("c&d", 0.7)):
            sweep.add(score + SPREAD, dataset=dataset, algo=algo, prune=algo)
    compare_sweep(sweep.folder)
    paper = r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{table}Later\end{document}"
    (sweep.folder / "paper.tex").write_text(paper, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", document]
    done = subprocess.run(command, cwd=sweep.folder, capture_output=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout
    text = subprocess.check_output(
        ["pdftotext", "-layout", f"{document}.pdf", "-"], cwd=sweep.folder, text=True
    )
    for shown in ("& 5% #1 ${x}", r"*\input{x} <1|2> --", "[U+8D26]", "0.8000"):
        assert shown in text
    assert ("Later" in text) == (document == "paper")


def test_without_folds_the_tables_hold_the_validation_scores(command):
    done = command("experiment=worked_validation", "tracking=none", "hydra.sweep.dir=book")
    lines = (done.folder / "book/table.md").read_text(encoding="utf-8").splitlines()
    assert lines[0].startswith("The validation rows' accuracy by prune")
    assert lines[4].endswith("| **0.7143** | **0.7143** | 0.4286 |")
    assert re.search(r"prune=none +1.0000 +0.4286", done.out)


def test_the_test_files_score_stands_beside_the_ranking(sweep, capsys):
    for algo, score, seed, tested in (
        ("a", 0.7, 0, 0.9),
        ("b", 0.8, 0, 0.5),
        ("a", 0.7, 1, 0.8),
        ("b", 0.8, 1, 0.6),
    ):
        sweep.add(score + SPREAD, algo=algo, seed=seed, final={"test_accuracy": tested})
    compare_sweep(sweep.folder)
    board = pd.read_csv(sweep.folder / "leaderboard.csv")
    assert (board.algo.tolist(), board.test_score.tolist()) == (["b", "a"], pytest.approx([0.55, 0.85]))
    assert re.search(r"algo=b .* 0.5500 +best", capsys.readouterr().out)
