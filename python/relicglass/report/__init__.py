"""A study's results as figures, a page and a workbook. Nothing is computed here."""

from relicglass.report import plots
from relicglass.report.findings import summary
from relicglass.report.writing import tables, write_report

__all__ = ["plots", "summary", "tables", "write_report"]
