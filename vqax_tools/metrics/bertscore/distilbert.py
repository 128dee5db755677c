"""The first five layers of DistilBERT (Sanh et al. 2019) in NumPy, which are all that BERTScore uses.

A batch has the tokens of all its sentences end to end, so no work goes into padding. Only attention needs to know
where sentences end, and it takes those of one length together.
"""

from collections.abc import Mapping, Sequence
from itertools import chain, groupby

import numpy as np
from numpy.typing import NDArray

from vqax_tools.metrics.ragged import lengths_of, ranges

Vectors = NDArray[np.float32]
"""Of shape (tokens, features)."""

LAYERS = 5
"""The `bert-score` package's choice for this model, which has six."""
WIDTH = 768
_HEADS = 12
_HEAD_WIDTH = WIDTH // _HEADS
_NORM_EPSILON = 1e-12
_ROWS_IN_PROCESSOR_CACHE = 16
# A least-squares fit of x * (a + b x^2 + c x^4 + ...) to artanh(erf(x / sqrt 2)), from the highest power down.
_GELU_COEFFICIENTS = (1.12222482e-06, -3.06127675e-05, -0.000124872991, 0.0364693576, 0.797827328)


class DistilBert:
    def __init__(self, weights: Mapping[str, Vectors]) -> None:
        """`weights` are named as in the model's safetensors file."""
        self._weights = weights

    def encode(self, sentences: Sequence[Sequence[int]]) -> list[Vectors]:
        """For each sentence of token ids, a vector for each token. It is fastest if they are sorted by length."""
        lengths = lengths_of(sentences)
        tokens = np.fromiter(chain.from_iterable(sentences), np.int64)
        places = ranges(np.zeros_like(lengths), lengths)
        hidden = self._weights["distilbert.embeddings.word_embeddings.weight"][tokens]
        hidden += self._weights["distilbert.embeddings.position_embeddings.weight"][places]
        hidden = self._layer_norm("distilbert.embeddings.LayerNorm", hidden)
        for number in range(LAYERS):
            hidden = self._layer(f"distilbert.transformer.layer.{number}", hidden, lengths.tolist())
        return np.split(hidden, np.cumsum(lengths)[:-1])

    def _layer(self, name: str, hidden: Vectors, lengths: Sequence[int]) -> Vectors:
        queries = self._linear(f"{name}.attention.q_lin", hidden)
        keys = self._linear(f"{name}.attention.k_lin", hidden)
        values = self._linear(f"{name}.attention.v_lin", hidden)
        attended = self._linear(f"{name}.attention.out_lin", _attention(queries, keys, values, lengths))
        attended += hidden
        attended = self._layer_norm(f"{name}.sa_layer_norm", attended)

        expanded = self._linear(f"{name}.ffn.lin1", attended)  # (tokens, 3072)
        output = self._linear(f"{name}.ffn.lin2", gelu_in_place(expanded))
        output += attended
        return self._layer_norm(f"{name}.output_layer_norm", output)

    def _linear(self, name: str, inputs: Vectors) -> Vectors:
        outputs = inputs @ self._weights[f"{name}.weight"].T
        outputs += self._weights[f"{name}.bias"]
        return outputs

    def _layer_norm(self, name: str, inputs: Vectors) -> Vectors:
        outputs = inputs - inputs.mean(axis=1, keepdims=True)
        variance = np.vecdot(outputs, outputs)[:, None] / WIDTH
        outputs /= np.sqrt(variance + _NORM_EPSILON)
        outputs *= self._weights[f"{name}.weight"]
        outputs += self._weights[f"{name}.bias"]
        return outputs


def _attention(queries: Vectors, keys: Vectors, values: Vectors, lengths: Sequence[int]) -> Vectors:
    """Each token's weighted mean of the values of its own sentence, for each head."""
    attended = np.empty_like(values)
    start = 0
    for length, sentences in groupby(lengths):
        rows = slice(start, start + length * len(list(sentences)))
        scores = _by_head(queries[rows], length) @ _by_head(keys[rows], length).mT  # (sentences, heads, length, length)
        scores *= _HEAD_WIDTH**-0.5
        weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
        weights /= weights.sum(axis=-1, keepdims=True)
        np.matmul(weights, _by_head(values[rows], length), out=_by_head(attended[rows], length))
        start = rows.stop
    return attended


def _by_head(vectors: Vectors, length: int) -> NDArray[np.float32]:
    """A view of shape (sentences, heads, length, head width)."""
    return vectors.reshape(-1, length, _HEADS, _HEAD_WIDTH).swapaxes(1, 2)


def gelu_in_place(values: Vectors) -> Vectors:
    """x times the normal distribution function of x, to within 1e-5.

    NumPy has no erf, and SciPy's would take as long as the rest of the model. So this takes tanh of a polynomial.

    >>> gelu_in_place(np.array([[-1, 0, 1]], np.float32)).astype(float).round(4).tolist()
    [[-0.1587, 0.0, 0.8413]]
    """
    for start in range(0, len(values), _ROWS_IN_PROCESSOR_CACHE):
        x = values[start : start + _ROWS_IN_PROCESSOR_CACHE]
        squares = x * x
        factor = squares * _GELU_COEFFICIENTS[0]
        for coefficient in _GELU_COEFFICIENTS[1:-1]:
            factor += coefficient
            factor *= squares
        factor += _GELU_COEFFICIENTS[-1]
        factor *= x
        np.tanh(factor, out=factor)
        factor += 1
        x *= factor
        x *= 0.5
    return values
