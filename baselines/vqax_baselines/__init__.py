"""PJ-X, the paper's other systems, and release validation."""
