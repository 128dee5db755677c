"""`view`: one self-contained page for looking at a release and at a model's predictions."""

from vqax_tools.view.command import ViewReport, view

__all__ = ["ViewReport", "view"]
