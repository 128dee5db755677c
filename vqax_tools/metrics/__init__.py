"""The metrics, one to a file. `definition.py` says what a metric is, and `registry.py` lists them."""
