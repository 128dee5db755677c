import pytest

from tests.support.helpers import cli, cli_json, write_json
from vqax_tools.metrics.registry import METRICS

TOY = "tests.extending.toy_metric"


@pytest.mark.slow
def test_a_new_metric_reaches_every_part_of_the_report(small_release, tmp_path):
    ids = [row.id for row in small_release.rows("vqa-x", "test")]
    short = write_json(tmp_path / "short.json", [{"id": row_id, "explanation": "It is."} for row_id in ids])
    long = write_json(tmp_path / "long.json", [{"id": row_id, "explanation": "It is just so."} for row_id in ids])
    arguments = ["evaluate", short, long, "--release", small_release.path]

    first, second = cli_json(*arguments, "--per-item", adding=TOY)["systems"]
    assert (first["words"], second["words"]) == (2, 4)
    assert second["intervals"]["words"] == [4, 4]
    assert second["p_values"]["words"] < 0.01
    assert second["per_item"][ids[0]]["words"] == 4
    assert "|cider:d|words:ptb|" in second["signature"]

    printed = cli(*arguments, adding=TOY).stdout
    header, _, second_row = printed.splitlines()[:3]
    assert header.endswith("Words")
    assert second_row.endswith("4.0 ±0.0*")
    assert "Lower is better for Copied and Words." in printed
    assert "words" not in METRICS
