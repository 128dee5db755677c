"""PJ-X (Park et al. 2018) and the systems that the paper compares it with, one part per file."""
