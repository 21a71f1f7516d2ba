"""Turn a sweep's jobs into an answer: leaderboards, significance tests, plots, tables and one page."""

from pathlib import Path


def compare_sweep(folder: Path, metric: str | None = None) -> list[Path]:
    """Print a sweep's leaderboards and write them into its folder. Returns the files written."""
    from runner.compare.comparison import write_comparison

    return write_comparison([Path(folder)], Path(folder), metric)
