"""`publish`: send a validated release to the Hugging Face Hub or to S3."""

from vqax_tools.publish.command import PublishReport, publish

__all__ = ["PublishReport", "publish"]
