import numpy as np
import ot
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from scipy.stats import spearmanr

from tests.support.helpers import cli_json
from vqax_tools.errors import VqaxError
from vqax_tools.evaluate import evaluate, evaluate_vqa_hat
from vqax_tools.io.masks import decode_mask, to_grid
from vqax_tools.metrics.pointing import summarize_maps

maps = arrays(np.int64, (5, 5), elements=st.integers(0, 4)).filter(np.any).map(lambda cells: cells / cells.sum())


@given(maps, maps)
def test_metrics_equal_pot_and_scipy(first, second):
    cells = np.argwhere(np.ones((5, 5))).astype(float)
    ours = summarize_maps(first[None], second[None])
    assert ours.emd == pytest.approx(
        ot.emd2(first.ravel(), second.ravel(), ot.dist(cells, cells, "euclidean")), abs=1e-7
    )
    expected = spearmanr(first.ravel(), second.ravel()).statistic if np.ptp(first) and np.ptp(second) else 0
    assert ours.rank_correlation == pytest.approx(expected)


@given(st.integers(1, 60), st.integers(1, 60))
def test_uniform_map_of_any_size_has_no_correlation(rows, columns):
    ramp = to_grid(np.arange(196.0).reshape(14, 14), 14)
    assert summarize_maps(to_grid(np.ones((rows, columns)), 14)[None], ramp[None]).rank_correlation == 0


@pytest.fixture
def truth(small_release):
    rows = small_release.rows("vqa-x", "test", ["masks"], pointing=True)
    return {row.id: np.mean([(m := decode_mask(png)) / m.sum() for png in row.masks], axis=0) for row in rows}


def test_true_maps_beat_the_baselines(small_release, truth, tmp_path):
    (tmp_path / "att_maps").mkdir()
    for row_id, values in truth.items():
        np.save(tmp_path / f"att_maps/{row_id}.npy", values[None])
    np.savez(tmp_path / "flipped.npz", **{row_id: values[::-1, ::-1] for row_id, values in truth.items()})
    arguments = ["--release", small_release.path, "--dataset", "vqa-x", "--compare-maps", tmp_path / "flipped.npz"]
    report = cli_json("evaluate", "--maps", tmp_path, *arguments)
    assert (report["emd"], report["rank_correlation"]) == pytest.approx((0, 1), abs=1e-6)
    others = report["pointing_baselines"]
    assert others["annotators"]["emd"] < 1 < others["uniform"]["emd"] < others["random_point"]["emd"]
    assert others["uniform"]["rank_correlation"] == 0
    assert report["between_maps"]["emd"] > 3


def test_bad_and_missing_maps_are_named(small_release, truth, tmp_path):
    first, *rest = truth
    for content, message in [
        ({row_id: truth[row_id] for row_id in rest}, f"lacks maps for 1 of {len(truth)} ids .{first}"),
        (truth | {first: -truth[first]}, f"id {first}: .*softmax"),
        (truth | {first: np.ones((3, 4, 4))}, "has shape"),
    ]:
        np.savez(tmp_path / "maps.npz", **content)
        with pytest.raises(VqaxError, match=message):
            evaluate(None, small_release, dataset="vqa-x", maps=tmp_path / "maps.npz")


def test_vqa_hat(tmp_path):
    for folder in ("hat/vqahat_val", "maps"):
        (tmp_path / folder).mkdir(parents=True)
    (left := np.zeros((140, 280), np.uint8))[:, :20] = 200
    for annotator in (1, 2, 3):
        Image.fromarray(left).save(tmp_path / f"hat/vqahat_val/4875020_{annotator}.png")
    Image.fromarray(left[:, ::-1]).save(tmp_path / "maps/4875020.png")
    (report,) = evaluate_vqa_hat([tmp_path / "maps"], tmp_path / "hat")
    assert (report.emd, report.pointing_baselines["annotators"].emd) == pytest.approx((13, 0))
