"""Every way in which words of a hypothesis could match words of a reference."""

from functools import cache
from typing import NamedTuple

import numpy as np
from snowballstemmer.english_stemmer import EnglishStemmer  # not `stemmer()`, which prefers PyStemmer's newer rules

from vqax_tools.metrics.meteor.lexicon import synsets
from vqax_tools.metrics.meteor.paraphrases import MAX_WORDS, extend, paraphrase_table, word_hashes
from vqax_tools.metrics.ragged import Ints, Sentences, locate, owners, ranges, starts_of

EXACT, STEM, SYNONYM, PARAPHRASE = range(4)


class Matches(NamedTuple):
    """Columns of candidate matches. Left is the hypothesis and right the reference."""

    pair: Ints
    matcher: Ints
    left_start: Ints
    left_length: Ints
    right_start: Ints
    right_length: Ints


class _Relation:
    """A set of pairs of numbers, with a filter in front of the search because nearly all look-ups miss."""

    _SLOTS = 1 << 21

    def __init__(self, lefts: Ints, rights: Ints) -> None:
        self._order = np.argsort(codes := lefts << 32 | rights, kind="stable")
        self._codes = codes[self._order]
        self._filter = np.zeros(self._SLOTS, bool)
        self._filter[self._slots(lefts, rights)] = True

    def _slots(self, lefts: Ints, rights: Ints) -> Ints:
        return (lefts * 1_299_709 + rights) & (self._SLOTS - 1)

    def find(self, lefts: Ints, rights: Ints) -> tuple[Ints, Ints]:
        """The look-ups that hit, once for each entry that they hit, and those entries."""
        maybe = np.flatnonzero(self._filter[self._slots(lefts, rights)])
        codes = lefts[maybe] << 32 | rights[maybe]
        first = np.searchsorted(self._codes, codes)
        counts = np.searchsorted(self._codes, codes, "right") - first
        return np.repeat(maybe, counts), self._order[ranges(first, counts)]


class Matcher:
    """Relates the words and phrases of the hypotheses, `left`, to those of the references, `right`."""

    def __init__(self, sentences: Sentences, left: Ints, right: Ints) -> None:
        self._sentences = sentences
        sentence_of = owners(sentences.lengths)
        sides = [np.bincount(side, minlength=len(sentences.lengths))[sentence_of] > 0 for side in (left, right)]
        self._synonyms = _synonyms(
            sentences.vocabulary, *(np.flatnonzero(np.bincount(sentences.words[side])) for side in sides)
        )
        self._stem = cache(EnglishStemmer().stemWord)
        self._stem_class = Sentences.of([list(map(_stem_class, sentences.vocabulary))]).words

        table = paraphrase_table()
        at, length, phrase = _phrases(sentences)
        present = np.zeros((2, len(table.hashes)), bool)
        for flags, side in zip(present, sides, strict=True):
            flags[phrase[side[at]]] = True
        from_right, to_left, backward_place = table.among(np.flatnonzero(present[1]), present[0])
        from_left, to_right, forward_place = table.among(np.flatnonzero(present[0]), present[1])
        lefts, rights = np.concatenate([to_left, from_left]), np.concatenate([from_right, to_right])
        self._paraphrases = _Relation(lefts, rights)
        self._backward_entries, self._place = len(to_left), np.concatenate([backward_place, forward_place])
        self._spans = []
        for related in (lefts, rights):
            keep = np.flatnonzero(np.bincount(related, minlength=len(table.hashes))[phrase])
            sentence = sentence_of[at[keep]]
            starts = starts_of(np.bincount(sentence, minlength=len(sentences.lengths)))
            self._spans.append((starts, at[keep] - sentences.starts[sentence], length[keep], phrase[keep]))

    def matches(self, left: Ints, right: Ints) -> Matches:
        """Candidates for these pairs. Those that start at one reference word are in the reference scorer's order."""
        blocks = [*self._word_matches(left, right), self._phrase_matches(left, right)]
        found = Matches(*map(np.concatenate, zip(*blocks, strict=True)))
        exact = blocks[0]
        diagonal = np.bincount(exact.pair[exact.left_start == exact.right_start], minlength=len(left))
        identical = (diagonal == self._sentences.lengths[left]) & (diagonal == self._sentences.lengths[right])
        keep = (found.matcher == EXACT) | ~identical[found.pair]
        return Matches(*(column[keep] for column in found))

    def _word_matches(self, left: Ints, right: Ints) -> list[Matches]:
        starts, vocabulary = self._sentences.starts, self._sentences.vocabulary
        pair, i, j = _all_against_all(starts, left, starts, right)
        a, b = self._sentences.words[i], self._sentences.words[j]
        # The stemmer is slow, so it sees only words that could share a stem with a word across from them.
        alike = np.flatnonzero((self._stem_class[a] == self._stem_class[b]) & (a != b))
        stems = [[self._stem(vocabulary[word]) for word in side[alike].tolist()] for side in (a, b)]
        same_stem = alike[np.fromiter(map(str.__eq__, *stems), bool)]
        blocks = []
        for matcher, hits in (
            (EXACT, np.flatnonzero(a == b)),
            (STEM, same_stem),
            (SYNONYM, self._synonyms.find(a, b)[0]),
        ):
            p, one = pair[hits], np.ones(len(hits), np.int64)
            blocks.append(Matches(p, one * matcher, i[hits] - starts[left[p]], one, j[hits] - starts[right[p]], one))
        return blocks

    def _phrase_matches(self, left: Ints, right: Ints) -> Matches:
        (left_starts, left_at, left_length, left_phrase), (right_starts, right_at, right_length, right_phrase) = (
            self._spans
        )
        pair, i, j = _all_against_all(left_starts, left, right_starts, right)
        hits, entry = self._paraphrases.find(left_phrase[i], right_phrase[j])
        pair, i, j = pair[hits], i[hits], j[hits]
        # The reference lists paraphrases of the reference's phrases first, then those of the hypothesis's.
        forward = entry >= self._backward_entries
        order = np.lexsort((i, self._place[entry], np.where(forward, i, right_length[j]), forward))
        i, j = i[order], j[order]
        return Matches(
            pair[order], np.full(len(i), PARAPHRASE), left_at[i], left_length[i], right_at[j], right_length[j]
        )


def _stem_class(word: str) -> str:
    """Stemming keeps a word's first letter, and its second too unless the first is a vowel or it is dying's y."""
    word = word.lstrip("'")
    return word[:1] if word[:1] in "aeiou" or word[1:2] == "'" else word[:2].replace("y", "i")


def _synonyms(vocabulary: list[str], left_words: Ints, right_words: Ints) -> _Relation:
    senses = Sentences.of([synsets(word) for word in vocabulary])
    lefts, rights = (ranges(senses.starts[words], senses.lengths[words]) for words in (left_words, right_words))
    lefts = lefts[np.argsort(senses.words[lefts])]
    with_sense = starts_of(np.bincount(senses.words[lefts], minlength=len(senses.vocabulary)))
    counts = np.diff(with_sense)[sense := senses.words[rights]]
    word_of = owners(senses.lengths)
    pairs = np.sort(word_of[lefts[ranges(with_sense[sense], counts)]] << 32 | np.repeat(word_of[rights], counts))
    a, b = np.divmod(pairs[np.diff(pairs, prepend=-1) != 0], 1 << 32)
    return _Relation(a[a != b], b[a != b])


def _phrases(sentences: Sentences) -> tuple[Ints, Ints, Ints]:
    """Each stretch of words that the table knows: first word, length and number, ordered by the first two."""
    words, remaining = word_hashes(sentences.vocabulary)[sentences.words], sentences.remaining
    at, hashes = np.arange(len(words)), words
    found = []
    for length in range(1, MAX_WORDS + 1):
        if length > 1:
            at = at[fits := remaining[at] >= length]
            hashes = extend(hashes[fits], words[at + length - 1])
        order = np.argsort(hashes)  # sorted look-ups stay in the processor's cache
        phrase, known = locate(paraphrase_table().hashes, hashes[order])
        found.append((at[order[known]] * 8 + length) << 24 | phrase[known])
    packed = np.sort(np.concatenate(found))
    return packed >> 27, packed >> 24 & 7, packed & 0xFFFFFF


def _all_against_all(left_starts: Ints, left: Ints, right_starts: Ints, right: Ints) -> tuple[Ints, Ints, Ints]:
    """For each pair of rows, every combination of their elements: pair, left element and right element."""
    right_counts = right_starts[right + 1] - right_starts[right]
    pair = owners(right_counts)
    counts = (left_starts[left + 1] - left_starts[left])[pair]
    rights = ranges(right_starts[right], right_counts)
    return np.repeat(pair, counts), ranges(left_starts[left][pair], counts), np.repeat(rights, counts)
