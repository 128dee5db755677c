"""What the model makes of one text."""

from typing import NamedTuple

from vqax_tools.metrics.bertscore.distilbert import Vectors
from vqax_tools.metrics.ragged import Flags


class Embedding(NamedTuple):
    vectors: Vectors
    """A unit vector for each token."""
    is_word: Flags
    """False for the markers that the tokenizer puts at the start and the end."""
