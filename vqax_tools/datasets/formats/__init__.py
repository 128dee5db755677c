"""One reader for each upstream file format."""
