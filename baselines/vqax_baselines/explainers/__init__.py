"""The models that `train` and `predict` know by name, one file each. Importing them loads no heavy library."""
