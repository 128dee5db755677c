"""The metrics of the paper, one per file."""
