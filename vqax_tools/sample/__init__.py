"""A generated corpus in the upstream formats, for trying, testing and timing the toolkit without a network."""

from vqax_tools.sample.corpus import SAMPLE_DATASETS, write_sample

__all__ = ["SAMPLE_DATASETS", "write_sample"]
