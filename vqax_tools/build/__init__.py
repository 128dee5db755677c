"""`build`: turn sources into a release. pipeline.py calls the stages in order."""

from vqax_tools.build.fetch import download_photos
from vqax_tools.build.items import read_items
from vqax_tools.build.losses import WouldLoseWork
from vqax_tools.build.pipeline import build
from vqax_tools.build.report import BuildReport, InvalidRows

__all__ = ["BuildReport", "InvalidRows", "WouldLoseWork", "build", "download_photos", "read_items"]
