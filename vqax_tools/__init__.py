"""Build, score and publish VQA-X and ACT-X (Park et al., CVPR 2018)."""

__version__ = "0.1.0"
