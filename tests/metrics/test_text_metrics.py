"""Our text metrics against pycocoevalcap."""

import json
import shutil
import tracemalloc
from itertools import chain
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.chat_text import THAI, chat_texts
from tests.support.helpers import need
from tests.support.reference_scorer import Meteor, isolated_tokens, reference_scores
from vqax_tools.io.parallel import batched
from vqax_tools.metrics.ptb import tokenize
from vqax_tools.metrics.text import score_text

pytestmark = pytest.mark.xdist_group("java")


@pytest.fixture(scope="module")
def jar():
    need(shutil.which("java"), "the reference scorer needs Java")
    return Meteor()


@pytest.fixture(scope="module")
def real(shared):
    """All explanations of VQA-X, by id."""
    explanations = {}
    for split in ("vqax-train-text/train", "vqax/Annotations/val", "vqax/Annotations/test"):
        explanations |= json.loads((shared / f"{split}_exp_anno.json").read_text())
    return explanations


def assert_agrees(hypotheses, references, jar):
    ours = score_text(hypotheses, references)
    for key, (corpus, items) in reference_scores(hypotheses, references, jar, isolated_tokens).items():
        wrong = np.flatnonzero(np.abs(ours[key].per_item - items) > 1e-8)
        assert [(key, hypotheses[item], references[item]) for item in wrong[:3]] == []
        assert ours[key].corpus == pytest.approx(corpus, abs=1e-8)


def test_real_predictions(shared, real, jar):
    predictions = json.loads((shared / "nlxgpt/predictions_test_exp.json").read_text())
    hypotheses = [prediction["caption"] for prediction in predictions]
    references = [real[str(prediction["image_id"])] for prediction in predictions]
    assert_agrees(hypotheses, references, jar)


def test_all_real_explanations(real, jar):
    """Sorted, so that each is scored against one that is like it."""
    texts = sorted(chain.from_iterable(real.values()), key=str.lower)
    assert len(texts) == 41_817
    assert_agrees(texts[1::2] + texts[:1], [[text] for text in texts[::2]], jar)


def test_chat_text(jar):
    texts = chat_texts(6000, seed=0)
    assert [tokenize(text) for text in texts] == isolated_tokens([texts])[0]
    hypotheses = [*texts[:1500], "", "...", "a"]
    references = [*batched(texts[1500:4500], 2), ["a"], [""], [""]]
    assert_agrees(hypotheses, references, jar)


def test_long_and_repetitive_text(real, jar):
    random = Random(0)
    texts = list(chain.from_iterable(real.values()))
    paragraphs = [" ".join(random.sample(texts, random.randint(1, 18))) for _ in range(180)]
    hypotheses = [*paragraphs[:60], "a man " * 90]
    references = [*batched(paragraphs[60:], 2), ["a a man is a man"]]
    assert_agrees(hypotheses, references, jar)


def test_a_prediction_that_loops_until_the_model_is_stopped(jar):
    hypotheses = ["the man is holding a bat and " * 80, "a " * 1000, "he is " * 40 + "holding a lot of bats"]
    references = [["a man is holding the bat"], ["a man and a dog"], ["the man has many bats"]]
    assert_agrees(hypotheses, references, jar)


def test_long_and_odd_tokens(jar):
    texts = ["a," * 600 + "b-c", "x%" * 600 + "@b.c", "1a." * 600 + "jpg", "a%." * 600 + "com", "a-non-u.s.-non-u.s.,"]
    texts += ["<!DOCTYPE html> b. <!x> c <br /> d", "www.%" * 300 + ".io", THAI, "=" * 2000]
    assert [tokenize(text) for text in texts] == isolated_tokens([texts])[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("hypothesis", "reference", "lowest"),
    [
        ("the man is holding a bat " * 360, "the man is holding a bat " * 360, 1),
        ("a " * 4500, "a " * 4499, 0.8),
        ("there is a lot of " * 500, "there are many " * 600, 0.1),
        ("a " * 100_000, "a man is a man", 1e-6),
    ],
    ids=["identical", "one word", "paraphrases", "huge"],
)
def test_two_texts_that_loop_get_a_score_in_bounded_memory(hypothesis, reference, lowest):
    score_text(["a"], [["a"]])  # loads the tables
    tracemalloc.start()
    try:
        scores = score_text([hypothesis, "a dog"], [[reference], ["a dog"]])["meteor"].per_item
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert lowest <= scores[0] <= 1
    assert scores[1] == 1
    assert peak < 200 << 20


def test_carriage_return_stays_within_its_item():
    assert tokenize("one\r\ntwo\rthree") == "one two three"


words = st.sampled_from(["a", "dog", "dogs", "runs", "is", "big", "large", "a lot of", "many"])
sentences = st.lists(words, min_size=1, max_size=9).map(" ".join)
items = st.tuples(sentences, st.lists(sentences, min_size=1, max_size=3))


@pytest.mark.slow
@given(st.lists(items, min_size=1, max_size=5))
def test_order_of_items_is_irrelevant_and_a_reference_is_perfect(corpus):
    hypotheses, references = zip(*corpus, strict=True)
    forward = score_text(hypotheses, references)
    backward = score_text(hypotheses[::-1], references[::-1])
    for key, score in forward.items():
        assert np.allclose(score.per_item, backward[key].per_item[::-1])
    perfect = score_text([texts[-1] for texts in references], references)
    assert [perfect[key].corpus for key in ("bleu1", "meteor", "rouge_l")] == pytest.approx([1, 1, 1])


@given(st.text(max_size=60))
def test_any_text_can_be_scored(text):
    assert 0 <= score_text([text], [["it is"]])["meteor"].corpus <= 1
