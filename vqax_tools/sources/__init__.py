"""One reader per upstream format, and the downloads that feed them."""
