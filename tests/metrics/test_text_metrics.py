"""Our text metrics against pycocoevalcap."""

import json
import shutil
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.chat_text import chat_texts
from tests.support.helpers import need
from tests.support.reference_scorer import Meteor, isolated_tokens, reference_scores
from vqax_tools.metrics.meteor import paraphrases
from vqax_tools.metrics.ptb import tokenize
from vqax_tools.metrics.text import score_text

pytestmark = pytest.mark.xdist_group("java")


@pytest.fixture(scope="module")
def jar():
    need(shutil.which("java"), "the reference scorer needs Java")
    return Meteor()


@pytest.fixture(scope="module")
def real(shared):
    files = ["vqax-train-text/train", "vqax/Annotations/val", "vqax/Annotations/test"]
    return {key: texts for f in files for key, texts in json.loads((shared / f"{f}_exp_anno.json").read_text()).items()}


def assert_agrees(hypotheses, references, jar):
    ours = score_text(hypotheses, references)
    for name, (corpus, items) in reference_scores(hypotheses, references, jar, isolated_tokens).items():
        wrong = np.flatnonzero(np.abs(ours[name].per_item - items) > 1e-8)
        assert [(name, hypotheses[n], references[n]) for n in wrong[:3]] == []
        assert ours[name].corpus == pytest.approx(corpus, abs=1e-8)


def test_real_predictions(shared, real, jar):
    predictions = json.loads((shared / "nlxgpt/predictions_test_exp.json").read_text())
    assert_agrees([p["caption"] for p in predictions], [real[str(p["image_id"])] for p in predictions], jar)


def test_all_real_explanations(real, jar):
    """Sorted, so that each is scored against one that is like it."""
    texts = sorted((text for texts in real.values() for text in texts), key=str.lower)
    assert len(texts) == 41_817
    assert_agrees(texts[1::2] + texts[:1], [[text] for text in texts[::2]], jar)


def test_chat_text(jar):
    texts = chat_texts(6000, seed=0)
    assert [tokenize(text) for text in texts] == isolated_tokens([texts])[0]
    assert_agrees(
        [*texts[:1500], "", "...", "a"], [texts[1500 + 2 * n :][:2] for n in range(1500)] + [["a"], [""], [""]], jar
    )


def test_long_and_repetitive_text(real, jar):
    random, texts = Random(0), [text for texts in real.values() for text in texts]
    paragraphs = [" ".join(random.sample(texts, random.randint(1, 18))) for _ in range(180)]
    assert_agrees(
        [*paragraphs[:60], "a man " * 90],
        [*zip(paragraphs[60:120], paragraphs[120:], strict=True), ["a a man is a man"]],
        jar,
    )


def test_carriage_return_stays_within_its_item():
    assert tokenize("one\r\ntwo\rthree") == "one two three"


sentences = st.lists(
    st.sampled_from(["a", "dog", "dogs", "runs", "is", "big", "large", "a lot of", "many"]), min_size=1, max_size=9
).map(" ".join)


@given(st.lists(st.tuples(sentences, st.lists(sentences, min_size=1, max_size=3)), min_size=1, max_size=5))
def test_order_of_items_is_irrelevant_and_a_reference_is_perfect(items):
    hypotheses, references = zip(*items, strict=True)
    forward, backward = score_text(hypotheses, references), score_text(hypotheses[::-1], references[::-1])
    for name, score in forward.items():
        assert np.allclose(score.per_item, backward[name].per_item[::-1])
    perfect = score_text([texts[-1] for texts in references], references)
    assert [perfect[name].corpus for name in ("bleu1", "meteor", "rouge_l")] == pytest.approx([1, 1, 1])


@given(st.text(max_size=60))
def test_any_text_can_be_scored(text):
    assert 0 <= score_text([text], [["it is"]])["meteor"].corpus <= 1


def test_damaged_index_is_not_trusted(tmp_path):
    paraphrases.paraphrase_table()
    (original,) = paraphrases.cache_folder("meteor").glob("*.index")
    data = bytearray(original.read_bytes())
    assert paraphrases._open(original)
    data[len(data) // 2] ^= 1
    for damaged in (data, data[:-4], b""):
        (tmp_path / "index").write_bytes(damaged)
        assert paraphrases._open(tmp_path / "index") is None
