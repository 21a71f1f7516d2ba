"""report.html: a run's tree, scores and diagnostics on one offline page."""

from runner.artifacts.report.page import write_report

__all__ = ["write_report"]
