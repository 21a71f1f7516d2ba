"""table.tex and table.md: datasets against configurations, with the best in bold and mean ranks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from runner.compare.board import Board
from runner.compare.findings import digits_for
from runner.compare.ranking import Ranking
from runner.compare.results import rounded
from runner.compare.significance import DIGITS
from runner.console import markdown

MOST_COLUMNS = 6  # more configurations than this, and than datasets, become the rows
FINAL_CAPTIONS = {
    "test": "The test file's {}",
    "validation": "The validation rows' {}",
    "train": "Training {} (no estimate for new rows)",
}

LATEX_START = r"""% Compile this file by itself, or \input it in a document that loads booktabs.
% Chinese names need xelatex or lualatex, and \usepackage{ctex}. pdflatex prints their code points.
\expandafter\ifx\csname @nodocument\endcsname\relax \def\endofcomparison{}\else
\documentclass{article}\usepackage[margin=15mm,landscape]{geometry}\usepackage{booktabs}
\def\endofcomparison{\end{document}}\begin{document}\fi
"""
LATEX_FALLBACK = r"\expandafter\providecommand\csname u8:\detokenize{%s}\endcsname{{[}U+%04X]}"
ONLY_IN_T1 = "ĄąĘęĮįŲųÐðÞþĐđŊŋ«»‹›‚„"  # LaTeX's default fonts lack these
LATEX_ESCAPES = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # this and the star would be read as options of the line break before them
    "*": "{*}",
}


@dataclass(frozen=True)
class Grid:
    caption: str
    cells: pd.DataFrame  # of text
    best: pd.DataFrame


def build_grid(boards: Sequence[Board], ranking: Ranking | None) -> Grid | None:
    """The table of one task's boards, if any has a score."""
    caption, boards = _scored(boards)
    if not boards:
        return None
    metric = boards[0].metric
    cells, ranks = {}, {}
    for board in boards:
        table = board.table.dropna(subset="score").set_index("configuration")
        spec = digits_for(metric, table["score"])
        cells[board.title] = table["score"].map(lambda score, spec=spec: f"{score:{spec}}")
        ranks[board.title] = table["rank"].rank()
    rank = pd.DataFrame(ranks)
    whole = rank[[board.title for board in boards if not board.partial]].dropna().rank()
    mean = ranking.table.set_index("configuration")["rank"] if ranking else whole.mean(axis=1)
    rank["Mean rank"] = mean
    rank = rank.sort_values("Mean rank", kind="stable")
    text = pd.DataFrame(cells | {"Mean rank": mean.map("{:.2f}".format)}).loc[rank.index].fillna("")
    best = rank == rank.min()

    names = [rounded(name) for name in text.index]
    keys = {name.partition("=")[0] for name in names}
    caption = caption.format(metric.title)
    if len(keys) == 1 and all(name.count("=") == 1 for name in names):
        caption, names = f"{caption} by {keys.pop()}", [name.partition("=")[2] for name in names]
    text.index = best.index = pd.Index(names)
    caption += f"; {'lower' if metric.sign > 0 else 'higher'} is better. The best of each dataset is in bold."
    if len(names) > max(MOST_COLUMNS, len(boards)):
        return Grid(caption, text.rename_axis("Configuration"), best)
    return Grid(caption, text.T.rename_axis("Dataset"), best.T)


def _scored(boards: Sequence[Board]) -> tuple[str, list[Board]]:
    """The cross-validated boards, or without any, all of them ranked by the final models' scores."""
    if folded := [board for board in boards if board.n_folds]:
        return "Cross-validated {}", folded
    for rows, caption in FINAL_CAPTIONS.items():
        final = []
        for board in boards:
            metric, scores = board.scores_on(rows)
            table = board.table.assign(score=scores, rank=(metric.sign * scores).round(DIGITS).rank())
            final.append(replace(board, metric=metric, table=table))
        if all(board.table["score"].notna().any() for board in final):
            return caption, final
    return "", []


def as_markdown(grids: Sequence[Grid]) -> str:
    parts = []
    for grid in grids:
        header = [markdown.escaped(name) for name in (grid.cells.index.name, *grid.cells)]
        cells = np.where(grid.best, "**" + grid.cells + "**", grid.cells)
        rows = [[markdown.escaped(name), *row] for name, row in zip(grid.cells.index, cells, strict=True)]
        parts.append(f"{markdown.escaped(grid.caption)}\n\n{markdown.table(header, rows)}")
    return "\n".join(parts)


def as_latex(grids: Sequence[Grid]) -> str:
    body = "".join(map(_latex_table, grids))
    foreign = sorted({character for character in body if not character.isascii()})
    fallbacks = [LATEX_FALLBACK % (character, ord(character)) + "\n" for character in foreign]
    return f"{LATEX_START}{''.join(fallbacks)}{body}\\endofcomparison\n"


def _latex_table(grid: Grid) -> str:
    numbers = grid.cells.replace({"^-": "$-$"}, regex=True)
    cells = np.where(grid.best, r"\textbf{" + numbers + "}", numbers)
    header = [_latex(grid.cells.index.name), *map(_stacked, grid.cells)]
    rows = [[_latex(name), *row] for name, row in zip(grid.cells.index, cells, strict=True)]
    lines = [" & ".join(row) + r" \\" for row in (header, *rows)]
    if grid.cells.index[-1] == "Mean rank":
        lines.insert(-1, r"\midrule")
    return "\n".join(
        [
            "\n\\begin{table}[htbp]",
            r"\centering",
            rf"\caption{{{_latex(grid.caption)}}}\smallskip",
            rf"\begin{{tabular}}{{l{'r' * len(grid.cells.columns)}}}",
            r"\toprule",
            lines[0],
            r"\midrule",
            *lines[1:],
            r"\bottomrule",
            r"\end{tabular}",
            "\\end{table}\n\n",
        ]
    )


def _stacked(heading: str) -> str:
    """A heading with each of its settings on a line."""
    lines = [_latex(line) for line in re.split(r" (?=\w+=)", heading)]
    return lines[0] if len(lines) == 1 else r"\shortstack[r]{" + r" \\ ".join(lines) + "}"


def _latex(text: str) -> str:
    escaped = "".join(LATEX_ESCAPES.get(c, c) if c.isprintable() else " " for c in text)
    escaped = re.sub(f"[{ONLY_IN_T1}]", r"{\\fontencoding{T1}\\selectfont \g<0>}", escaped)
    return re.sub("-(?=-)", "-{}", escaped)  # two hyphens would become a dash
