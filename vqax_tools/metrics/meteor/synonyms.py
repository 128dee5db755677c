"""Which words are synonyms: those that share a sense in WordNet."""

import numpy as np

from vqax_tools.metrics.meteor.lexicon import synsets
from vqax_tools.metrics.meteor.relation import Relation
from vqax_tools.metrics.ragged import Ints, Sentences, distinct, pack, ranges, starts_of, unpack


def synonym_relation(vocabulary: list[str], hypothesis_words: Ints, reference_words: Ints) -> Relation:
    """Each pair of a hypothesis word and a different reference word with a common sense. Words are numbers.

    This is a join of two tables of (word, sense) on the sense.

    >>> relation = synonym_relation(["car", "automobile", "tree"], np.array([0]), np.array([1, 2]))
    >>> hits, _ = relation.find(np.array([0, 0]), np.array([1, 2]))
    >>> hits.tolist()
    [0]
    """
    senses = Sentences.of([synsets(word) for word in vocabulary])  # a "sentence" of senses for each word
    left_word, left_sense = _word_sense_table(senses, hypothesis_words)
    right_word, right_sense = _word_sense_table(senses, reference_words)

    left_words_by_sense = left_word[np.argsort(left_sense)]
    words_per_sense = np.bincount(left_sense, minlength=len(senses.vocabulary))
    first_with_sense = starts_of(words_per_sense)

    # Each row of the right table meets all left words that have its sense.
    partner_counts = words_per_sense[right_sense]
    partners = left_words_by_sense[ranges(first_with_sense[right_sense], partner_counts)]
    joined = pack(partners, np.repeat(right_word, partner_counts))
    lefts, rights = unpack(distinct(joined))
    is_other_word = lefts != rights
    return Relation(lefts[is_other_word], rights[is_other_word])


def _word_sense_table(senses: Sentences, words: Ints) -> tuple[Ints, Ints]:
    """Two columns, with a row for each sense of each of `words`."""
    sense_counts = senses.lengths[words]
    return np.repeat(words, sense_counts), senses.words[ranges(senses.starts[words], sense_counts)]
