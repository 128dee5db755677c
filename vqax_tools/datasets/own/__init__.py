"""A user's own dataset: a folder with dataset.toml, a table and photos."""
