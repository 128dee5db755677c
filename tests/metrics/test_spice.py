import sys

import pytest

from vqax_tools.metrics.inputs import Texts
from vqax_tools.metrics.spice import CORENLP_JARS, spice, why_unavailable

# Scores 1 for a sentence that is among its references, and lists the results backwards.
STAND_IN_JAVA = """#!{python}
import json, sys
if "-version" in sys.argv:
    sys.exit('openjdk version "{version}"')
items = json.load(open(sys.argv[sys.argv.index("-out") - 1]))
scores = [dict(image_id=i["image_id"], scores=dict(All=dict(f=float(i["test"] in i["refs"])))) for i in items]
json.dump(scores[::-1], open(sys.argv[sys.argv.index("-out") + 1], "w"))
"""


def test_spice_plumbing_against_a_stand_in(tmp_path, monkeypatch):
    monkeypatch.setenv("VQAX_CORENLP", str(tmp_path))
    assert "has no stanford-corenlp-3.6.0.jar" in why_unavailable()
    for jar in CORENLP_JARS:
        (tmp_path / jar).touch()
    java = tmp_path / "java"
    java.touch(0o755)
    monkeypatch.setenv("VQAX_JAVA", str(java))
    java.write_text(STAND_IN_JAVA.format(python=sys.executable, version="17.0.1"))
    assert "Java 14 or older" in why_unavailable()
    java.write_text(STAND_IN_JAVA.format(python=sys.executable, version="1.8.0"))
    assert spice(Texts(["A dog.", "a cat"], [["a dog"], ["a bird"]])).per_item.tolist() == [1, 0]


@pytest.mark.slow
@pytest.mark.spice
def test_real_spice():
    reason = why_unavailable()
    if reason:
        pytest.skip(reason)
    assert spice(Texts(["a red dog", "a car"], [["a red dog"], ["a blue bird"]])).per_item.tolist() == [1, 0]
