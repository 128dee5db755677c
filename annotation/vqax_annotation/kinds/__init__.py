"""The kinds of campaign, one file each. definition.py says what a kind is, and registry.py lists them."""
