import pytest

from vqax_tools.errors import VqaxError
from vqax_tools.evaluate import Report
from vqax_tools.metrics.registry import METRICS, metrics_by_key
from vqax_tools.metrics.text import score_text


def test_every_key_is_a_field_of_its_own_in_the_report():
    key_count = sum(len(metric.titles) for metric in METRICS.values())
    assert len(metrics_by_key()) == key_count
    assert set(metrics_by_key()) <= set(Report.__struct_fields__) - set(Report.__annotations__)


def test_score_text_gives_the_documented_keys():
    scores = score_text(["it is tall"], [["it is"]])
    assert list(scores) == ["bleu1", "bleu2", "bleu3", "bleu4", "meteor", "rouge_l", "cider"]


@pytest.mark.parametrize("references", [["it is tall"], [[]], [["it is"], ["it is"]]])
def test_a_slip_in_the_references_is_an_error_and_not_a_zero(references):
    with pytest.raises(VqaxError, match="a list of one or more references"):
        score_text(["it is tall"], references)
