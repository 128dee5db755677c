"""Corrections: a maintainer's small table of changes, which a release remembers and every later build repeats."""
