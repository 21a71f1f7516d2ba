"""Where the nodes go across the page: subtrees as close as their outlines allow, parents centred."""

import numpy as np

from trees.kernels.records import Array

GAP = 14


def spread(shown: dict[int, list[int]], widths: dict[int, float]) -> dict[int, float]:
    """Each node's centre, with the picture's left edge at 0. `shown` lists parents first."""
    outlines: dict[int, tuple[Array, Array]] = {}  # a subtree's left and right edge at each depth
    offset: dict[int, float] = {}  # from the parent
    for node, children in reversed(shown.items()):
        left = right = np.empty(0)
        for child in children:
            child_left, child_right = outlines.pop(child)
            shared = min(len(right), len(child_left))
            offset[child] = (right[:shared] - child_left[:shared]).max() + GAP if shared else 0.0
            left = np.concatenate([left, child_left[len(left) :] + offset[child]])
            right = np.concatenate([child_right + offset[child], right[len(child_right) :]])
        middle = offset[children[-1]] / 2 if children else 0.0
        for child in children:
            offset[child] -= middle
        half = widths[node] / 2
        outlines[node] = np.append(-half, left - middle), np.append(half, right - middle)
    top = next(iter(shown))
    centre = {top: -outlines[top][0].min()}
    for node, children in shown.items():
        centre.update((child, centre[node] + offset[child]) for child in children)
    return centre
