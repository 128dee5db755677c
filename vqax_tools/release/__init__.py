"""A release: a folder of Parquet with a manifest."""
