"""report.html: a run's tree, scores and diagnostics on one offline page."""

from runner.report.page import write_report

__all__ = ["write_report"]
