"""`export`: a release in the formats that existing code reads."""

from vqax_tools.export.command import ExportReport, export

__all__ = ["ExportReport", "export"]
