"""BERTScore against the `bert-score` package."""

import json
import math
import subprocess
import sys

import numpy as np
import pytest

from tests.support.chat_text import THAI, chat_texts
from tests.support.reference_scorer import reference_bertscore
from vqax_tools.errors import VqaxError
from vqax_tools.metrics.bertscore import bertscore, embedder, scoring
from vqax_tools.metrics.bertscore.distilbert import DistilBert, gelu_in_place


def needs_the_model(test):
    return pytest.mark.slow(pytest.mark.downloads_model(test))


@pytest.fixture(autouse=True)
def nothing_is_cached(tmp_path, monkeypatch):
    monkeypatch.setattr(embedder, "cache_folder", lambda name: tmp_path)
    monkeypatch.setattr(scoring, "_remembered", {})


@needs_the_model
def test_real_and_odd_predictions_score_as_in_the_reference(shared):
    predictions = json.loads((shared / "nlxgpt/predictions_test_exp.json").read_text())[:60]
    explanations = json.loads((shared / "vqax/Annotations/test_exp_anno.json").read_text())
    odd = [text for text in chat_texts(30, seed=0) if text.strip()]
    odd += [THAI, "Dog", "a [SEP] dog", "\u200b", "a dog runs " * 300]
    hypotheses = [prediction["caption"] for prediction in predictions] + odd
    references = [explanations[str(prediction["image_id"])] for prediction in predictions]
    references += [["a dog", "It is running."]] * len(odd)
    expected = reference_bertscore(hypotheses, references)
    assert bertscore(hypotheses, references).per_item == pytest.approx(expected, abs=1e-4)


@needs_the_model
def test_a_text_without_a_word_scores_zero():
    scores = bertscore(["", " \n", "\ud83d", "a dog", "a dog"], [["a dog"]] * 3 + [[""], ["", "a dog"]])
    assert scores.per_item == pytest.approx([0, 0, 0, 0, 1], abs=1e-4)


@needs_the_model
def test_neither_references_nor_a_subset_are_encoded_again(monkeypatch):
    encoded = []
    encode = DistilBert.encode
    monkeypatch.setattr(DistilBert, "encode", lambda model, batch: encoded.extend(batch) or encode(model, batch))
    references = [["a dog runs", "it is fast"], ["a cat sleeps"]]
    first = bertscore(["a dog", "a cat"], references)
    assert bertscore(["a cat"], references[1:]).corpus == first.per_item[1]
    assert len(encoded) == 5

    scoring._remembered.clear()  # as in a new process
    assert bertscore(["a dog", "a cat"], references).per_item == pytest.approx(first.per_item, abs=1e-5)
    assert len(encoded) == 7


@needs_the_model
def test_it_needs_no_torch():
    program = (
        "import sys; sys.modules.update(torch=None, transformers=None);"
        "from vqax_tools.metrics.bertscore import bertscore; assert bertscore(['a dog'], [['a cat']]).corpus > 0.5"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_without_the_extra_the_missing_module_is_named(monkeypatch):
    monkeypatch.delitem(sys.modules, embedder.__name__)
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    with pytest.raises(ModuleNotFoundError) as caught:
        bertscore(["a dog"], [["a cat"]])
    assert caught.value.name == "tokenizers"


def test_a_folder_without_the_model_or_with_another_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setenv("VQAX_BERTSCORE_MODEL", str(tmp_path))
    with pytest.raises(VqaxError, match=r"has no tokenizer\.json"):
        bertscore(["a dog"], [["a cat"]])
    (tmp_path / "tokenizer.json").write_text("{}")
    with pytest.raises(VqaxError, match="or is damaged"):
        bertscore(["a dog"], [["a cat"]])


def test_a_hub_that_cannot_be_reached_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(VqaxError, match=r"(?s)cannot get tokenizer\.json.*VQAX_BERTSCORE_MODEL"):
        bertscore(["a dog"], [["a cat"]])


def test_gelu_is_as_close_as_it_says():
    inputs = np.linspace(-200, 200, 40_000, dtype=np.float32)
    exact = [x * (1 + math.erf(x / math.sqrt(2))) / 2 for x in inputs.tolist()]
    assert np.abs(gelu_in_place(inputs.reshape(100, -1)).ravel() - exact).max() < 1e-5
