"""Every way to part a node's rows in two on one column, each with its gain."""

from itertools import combinations, pairwise

import numpy as np

from trees.data.cuts import Cuts
from trees.inspection import wording
from trees.inspection.working.impurity import figure, losses, x_log_x
from trees.inspection.working.sheet import Sheet
from trees.kernels.records import MULTIWAY, SUBSET, THRESHOLD, Array
from trees.tree.split import Test

MAX_ROWS = 200  # in a table whose cuts are listed
MAX_LEVELS = 6  # at a node, in a column whose subsets are listed: 31 of them
TIE = 1e-9


def every_cut(sheet: Sheet, best: Test, best_branch: Array, allowed: Cuts | None) -> list[str]:
    """A line for each cut or subset of the column whose `best` test gives each row `best_branch`."""
    values = sheet.rows.values[sheet.rows.positions(), best.column]
    words, left, right = (
        _cuts(sheet, best, values, allowed) if best.kind != MULTIWAY else ([], values, values)
    )
    if len(words) < 2:
        return []
    gain, ratio = _scores(sheet, left, right)
    by_ratio = sheet.settings.criterion.by_ratio and not (sheet.settings.quinlan and best.kind == THRESHOLD)
    score = ratio if by_ratio else gain
    is_best = (left == (best_branch == 0)).all(axis=1) | (right == (best_branch == 0)).all(axis=1)
    to_beat, slack = score[is_best].max(initial=-np.inf), TIE * (1 if by_ratio else sheet.before.value)

    lines = ["Every subset:" if best.groups and not best.feature.ordered else "Every cut:"]
    for i, cut in enumerate(words):
        rows = " | ".join(wording.rounded(side[i] @ sheet.weight, 7) for side in (left, right))
        line = f"    {cut}: {rows} rows, gain {figure(gain[i])}"
        line += f", gain ratio {figure(ratio[i])}" if by_ratio else ""
        if is_best[i]:
            line += "  <- best"
        elif is_best.any() and score[i] > to_beat + slack:
            line += "  (not allowed by the limits on growth)"
        elif is_best.any() and score[i] >= to_beat - slack:
            line += "  (as good)"
        lines.append(line)
    return lines


def _cuts(sheet: Sheet, best: Test, values: Array, allowed: Cuts | None) -> tuple[list[str], Array, Array]:
    """Each cut's words, and for each a mask of the rows on its left and one of those on its right."""
    feature, missing = best.feature, np.isnan(values)
    present = np.unique(values[~missing])
    if feature.kind != "category":
        cuts = _thresholds(present, best, allowed)
        words = [wording.describe(best._replace(kind=THRESHOLD, threshold=cut)) for cut in cuts]
        masks = [values <= cut for cut in cuts]
    elif feature.ordered:
        words = [f"<= {wording.plain(feature.levels[int(level)])}" for level in present[:-1]]
        masks = [values <= level for level in present[:-1]]
    elif 1 < len(present) <= MAX_LEVELS:
        first, *others = present.astype(int).tolist()
        groups = [(first, *some) for count in range(len(others)) for some in combinations(others, count)]
        sides = [(group, [level for level in others if level not in group]) for group in groups]
        named = [tuple(tuple(feature.levels[level] for level in side) for side in pair) for pair in sides]
        words = [wording.describe(best._replace(kind=SUBSET, groups=pair)) for pair in named]
        masks = [np.isin(values, group) for group in groups]
    else:
        words, masks = [], []
    left = np.array(masks, bool).reshape(len(masks), len(values))
    if best.missing < 0 or not words or sheet.settings.missing == "own_branch":
        return words, left, ~left & ~missing
    words = [f"{cut}, missing {side}" for cut in words for side in ("left", "right")]
    left = np.vstack([np.stack([left | missing, left], axis=1).reshape(-1, len(values)), ~missing])
    return [*words, "known | missing"], left, ~left


def _thresholds(present: Array, best: Test, allowed: Cuts | None) -> list[float]:
    """One threshold between each two neighbouring values, where one is allowed."""
    cuts = []
    for low, high in pairwise(present.tolist()):
        # Fifteen digits hide the rounding of the midpoint, unless the values are as close as that.
        middle = float(f"{low / 2 + high / 2:.15g}")
        own = [best.threshold] if best.kind == THRESHOLD else []
        choices = [middle, low] if allowed is None else allowed.ceil(np.array([low])).tolist()
        cuts += [cut for cut in own + choices if low <= cut < high][:1]
    return cuts


def _scores(sheet: Sheet, left: Array, right: Array) -> tuple[Array, Array]:
    """Gains and gain ratios. Rows on neither side gain nothing, unless they are a branch of their own."""
    sides = [side * sheet.weight for side in (left, right, ~left & ~right)]
    scored = sides if sheet.settings.missing == "own_branch" else sides[:2]
    before = losses(sheet.tree, sheet.y, np.sum(scored, axis=0))
    gain = (before - sum(losses(sheet.tree, sheet.y, side) for side in scored)) / sheet.total
    gain[gain < 1e-12 * sheet.before.value] = 0
    return gain, gain / -sum(x_log_x(side.sum(axis=1) / sheet.total) for side in sides)
