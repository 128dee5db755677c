"""The datasets that `build` can make, one file each. Every later step asks the release instead."""
