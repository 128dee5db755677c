"""From texts to a unit vector for each of their tokens. This file needs the `bertscore` extra."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from threadpoolctl import threadpool_limits
from tokenizers import Tokenizer

from vqax_tools.io.files import cache_folder
from vqax_tools.io.parallel import thread_map
from vqax_tools.metrics.bertscore.distilbert import WIDTH, DistilBert, Vectors
from vqax_tools.metrics.bertscore.embedding import Embedding
from vqax_tools.metrics.bertscore.model_files import TOKENIZER, WEIGHTS, model_file, read_weights
from vqax_tools.metrics.ragged import lengths_of, slices_within
from vqax_tools.metrics.text_cache import TextCache

MAX_TOKENS = 512
"""The model has no positions for more. As in the `bert-score` package, the rest of a longer text is left out."""
_MARKERS = ("[CLS]", "[SEP]")
_TOKENS_AT_ONCE = 1024
_FULL_SCALE = np.float32(32767)


class Embedder:
    """Vectors are rounded to 16 bits, which halves the cache. All are, so that no score depends on what was cached."""

    def __init__(self) -> None:
        self._tokenizer = Tokenizer.from_file(str(model_file(TOKENIZER)))
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._marker_ids = [self._tokenizer.token_to_id(marker) for marker in _MARKERS]
        self._cache = TextCache(cache_folder("bertscore") / "distilbert-base-uncased-1.sqlite")

    def embed(self, texts: set[str], *, keep: set[str]) -> dict[str, Embedding]:
        """The embedding of each text. Those of `keep` are saved in the user's cache."""
        ids_of = {text: self._token_ids(text) for text in texts}
        stored = self._cache.read(texts)
        new = sorted(texts - stored.keys(), key=lambda text: (len(ids_of[text]), text))
        stored.update(zip(new, self._encode([ids_of[text] for text in new]), strict=True))
        self._cache.write({text: stored[text] for text in new if text in keep})

        embeddings = {}
        for text, ids in ids_of.items():
            vectors = np.frombuffer(stored[text], "<i2").reshape(-1, WIDTH) / _FULL_SCALE
            embeddings[text] = Embedding(vectors, np.array([token not in self._marker_ids for token in ids]))
        return embeddings

    @cached_property
    def _model(self) -> DistilBert:
        return DistilBert(read_weights(model_file(WEIGHTS)))

    def _token_ids(self, text: str) -> list[int]:
        valid_text = text.encode(errors="ignore").decode()  # JSON can hold half of a surrogate pair
        return self._tokenizer.encode(valid_text.strip()).ids

    def _encode(self, sentences: Sequence[list[int]]) -> Iterator[bytes]:
        if not sentences:
            return
        batches = [sentences[part] for part in slices_within(lengths_of(sentences), _TOKENS_AT_ONCE)]
        # A batch for each core is faster than all cores on each matrix product, which leaves the other steps to one.
        with threadpool_limits(1, user_api="blas"):
            for batch in thread_map(self._model.encode, batches):
                yield from map(_as_stored, batch)


def _as_stored(vectors: Vectors) -> bytes:
    """Unit vectors in 16-bit integers, which moves a cosine by about 1e-5."""
    norms = np.sqrt(np.vecdot(vectors, vectors))
    return np.rint(vectors * (_FULL_SCALE / norms[:, None])).astype("<i2").tobytes()
