"""The network of PJ-X (Park et al. 2018) and of the systems that the paper compares it with, one part per file.

Shapes are named alike throughout: `batch` examples, `cells` places in an image with `channels` features each, and
sentences of `length` tokens out of `words`. `embedding`, `hidden`, `pointer` and `decoder` are the `Settings`.
"""
