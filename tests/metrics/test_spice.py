"""SPICE against the reference jar, and what happens when Java or a download fails."""

import hashlib
import json
import shutil
import sys

import pytest

from tests.support.helpers import need
from tests.support.reference_scorer import reference_spice
from vqax_tools.errors import VqaxError
from vqax_tools.metrics.inputs import Texts
from vqax_tools.metrics.spice import jars, parser, spice

# Each word is an object. It logs the sentences that it is given, and fails at a batch that has "crash" or "hang".
STAND_IN_JAVA = """#!{python}
import json, sys, time
if "-version" in sys.argv:
    sys.exit('openjdk version "1.8.0"')
print("a warning from Java")
for line in sys.stdin:
    batch = json.loads(line)
    if "crash" in batch:
        sys.exit("java.lang.OutOfMemoryError: Java heap space")
    if "hang" in batch:
        time.sleep(600)
    with open(sys.argv[0] + ".log", "a") as log:
        print(*batch, sep="\\n", file=log)
    print("tuples", json.dumps([[[word] for word in sentence.split()] for sentence in batch]), flush=True)
"""


@pytest.fixture(autouse=True)
def no_parse_is_cached(tmp_path, monkeypatch):
    monkeypatch.setattr(parser, "cache_folder", lambda name: tmp_path)


@pytest.fixture
def corenlp(monkeypatch):
    need(shutil.which("java"), "SPICE needs Java")
    monkeypatch.delenv("VQAX_MIRROR")
    try:
        jars.find_or_download(jars.CORENLP + jars.NASHORN)
    except VqaxError as error:
        pytest.skip(str(error))


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    for jar in jars.CORENLP:
        (tmp_path / jar.name).touch()
    java = tmp_path / "java"
    java.write_text(STAND_IN_JAVA.format(python=sys.executable))
    java.chmod(0o755)
    monkeypatch.setenv("VQAX_CORENLP", str(tmp_path))
    monkeypatch.setenv("VQAX_JAVA", str(java))
    return java


def sentences_parsed_by(java):
    return java.with_suffix(".log").read_text().splitlines()


@pytest.mark.slow
@pytest.mark.spice
@pytest.mark.downloads_model
def test_real_and_odd_predictions_score_as_in_the_reference(corenlp, shared):
    predictions = json.loads((shared / "nlxgpt/predictions_test_exp.json").read_text())[:40]
    explanations = json.loads((shared / "vqax/Annotations/test_exp_anno.json").read_text())
    hypotheses = [prediction["caption"] for prediction in predictions]
    hypotheses += ["", "?!", "東京 café 😀 (a dog)", 'a "dog" \\ <b>', "two dogs and a man " * 13]
    references = [explanations[str(prediction["image_id"])] for prediction in predictions]
    references += [["two dogs are in a café", ""]] * 5
    texts = Texts(hypotheses, references)

    ours = spice(texts.tokenized_hypotheses, texts.tokenized_references)
    assert ours.per_item == pytest.approx(reference_spice(texts.tokenized_hypotheses, texts.tokenized_references))
    assert ours.corpus > 0.1


def test_each_sentence_is_parsed_once(stand_in):
    references = [["dog", "tree"], ["dog"]]
    assert spice(["dog tree", "car"], references).per_item.tolist() == [1, 0]
    assert spice(["tree", "bird"], references).per_item.tolist() == [2 / 3, 0]
    assert sentences_parsed_by(stand_in) == ["dog tree", "car", "dog", "tree", "bird"]
    stand_in.unlink()
    assert spice(["car", ""], references).corpus == 0


def test_a_crash_is_explained_and_loses_only_its_batch(stand_in, monkeypatch):
    monkeypatch.setattr(parser, "_BATCH_SIZE", 1)
    with pytest.raises(VqaxError, match=r"(?s)exit code 1.*'crash'.*OutOfMemoryError"):
        spice(["dog", "crash"], [["tree"], ["tree"]])
    spice(["dog"], [["tree"]])
    assert sentences_parsed_by(stand_in) == ["dog", "tree"]


def test_a_java_that_hangs_is_stopped(stand_in, monkeypatch):
    monkeypatch.setattr(parser, "_MAX_BATCH_SECONDS", 0.1)
    with pytest.raises(VqaxError, match="is stopped if a batch takes"):
        spice(["hang"], [["tree"]])


@pytest.mark.parametrize("text", ["dog " * 201, "x" * 100_000], ids=["words", "characters"])
def test_a_text_that_would_take_too_long_is_refused_at_once(text):
    with pytest.raises(VqaxError, match="1 explanation is longer"):
        spice([text], [["a dog"]])


@pytest.mark.parametrize(
    ("program", "message"),
    [(None, "which is not a program"), ("#!/bin/sh\necho no runtime >&2", "it said: no runtime"), ("?", "cannot run")],
)
def test_a_java_that_is_missing_or_broken(stand_in, program, message):
    if program:
        stand_in.write_text(program)
    else:
        stand_in.unlink()
    with pytest.raises(VqaxError, match=message):
        spice(["dog"], [["tree"]])


def test_a_folder_that_lacks_corenlp(stand_in, tmp_path):
    (tmp_path / jars.CORENLP[1].name).unlink()
    with pytest.raises(VqaxError, match=r"has no stanford-corenlp-3\.6\.0-models\.jar"):
        spice(["dog"], [["tree"]])


def test_a_jar_is_downloaded_once_and_only_with_the_right_bytes(mirror, tmp_path, monkeypatch):
    monkeypatch.setattr(jars, "cache_folder", lambda name: tmp_path)
    jar = jars.Jar("org/parser.jar", hashlib.sha256(b"classes").hexdigest())
    mirror.content["/org/parser.jar"] = b"other classes"
    with pytest.raises(VqaxError, match=r"(?s)wrong bytes.*VQAX_CORENLP"):
        jars.find_or_download([jar])

    mirror.content["/org/parser.jar"] = b"classes"
    mirror.requests.clear()
    for _ in range(2):
        assert [file.read_bytes() for file in jars.find_or_download([jar])] == [b"classes"]
    assert len(mirror.requests) == 1
