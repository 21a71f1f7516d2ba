"""The trees of a leaderboard, for the page to show side by side."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from runner.compare.board import Board

SHOWN = 3  # at first, besides the smallest and those that tie with the best
MOST_SHOWN = 6
PAGE_BYTES = 8_000_000  # of pictures that are not shown at first; past this, a row only links to its report


@dataclass(frozen=True)
class Card:
    rows: list[int]  # of the leaderboard: all that have this very tree
    picture: Path
    shown: bool


def build_gallery(board: Board, n_boards: int) -> list[Card]:
    table = board.table
    rows_of: dict[bytes, list[int]] = {}
    pictures: dict[bytes, Path] = {}
    for row, job in enumerate(table["job"]):
        if (picture := job.folder / "tree.svg").is_file():
            content = hashlib.sha256(picture.read_bytes()).digest()
            rows_of.setdefault(content, []).append(row)
            pictures.setdefault(content, picture)

    cards, room = [], PAGE_BYTES // n_boards
    for number, (content, rows) in enumerate(rows_of.items()):
        tied = table["rank"][rows[0]] == 1 and number < MOST_SHOWN
        shown = number < SHOWN or tied or bool(table["smallest_not_worse"][rows].any())
        room -= pictures[content].stat().st_size
        if shown or room > 0:
            cards.append(Card(rows, pictures[content], shown))
    return cards
