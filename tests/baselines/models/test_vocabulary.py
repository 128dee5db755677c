"""Text in any script becomes tokens and comes back."""

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vqax_baselines.models.vocabulary import END, Vocabularies, decode, encode, tokenize
from vqax_baselines.settings import Settings
from vqax_tools.schema import Row, words

pytestmark = pytest.mark.slow


def vocabulary_of(sentence):
    rows = [Row(id="1", answer="yes", explanations=[sentence])]
    return Vocabularies.of(rows, rows, Settings()).words


@pytest.mark.parametrize(
    "sentence",
    ["它有很长的脖子", "首がとても長い", "มันมีคอยาว", "उसकी गर्दन लंबी है", "у него длинная шея", "l'été est là"],
)
def test_a_sentence_comes_back_whole_from_several_tokens(sentence):
    vocabulary = vocabulary_of(sentence)
    assert len(tokenize(sentence)) >= 3
    assert decode(encode([sentence], vocabulary, 36)[0].tolist(), vocabulary) == sentence


@given(st.text("aBé2'-_. ’\ufffd"))
def test_latin_text_has_the_same_words_as_everywhere_else(text):
    assert tokenize(text) == words(text)


@given(st.text())
def test_any_text_is_encoded_with_one_end(text):
    assert encode([text], vocabulary_of(text), 5)[0].tolist().count(END) == 1


def test_a_stored_vocabulary_keeps_the_tokenizer_that_made_it():
    stored = {"question_words": [], "words": [], "answers": []}
    assert msgspec.convert(stored, Vocabularies).tokenizer("这是 什么") == ["这是", "什么"]
    new = msgspec.to_builtins(Vocabularies.of([], [], Settings()))
    assert msgspec.convert(new, Vocabularies).tokenizer("这是 什么") == ["这", "是", "什", "么"]
