import pytest

from tests.annotation.support import collect_work, edit_settings, prepared
from tests.support.helpers import write_export
from vqax_annotation.collect import collect


@pytest.mark.parametrize(
    ("kind", "name", "accepted", "rejected"),
    [
        ("point", "brush_empty", 0, {"empty mask": 2}),
        ("point", "skipped", 0, {"skipped": 2}),
        ("explain", "textarea", 1, {"blank text": 1}),
    ],
)
def test_real_exports_give_their_rejections(shared, real_items, tmp_path, kind, name, accepted, rejected):
    campaign = prepared(tmp_path / "c", kind, real_items)
    report = collect(campaign.path, exports=[shared / f"label-studio/{name}.json"])
    assert (report.accepted, report.rejected) == (accepted, rejected)


def test_only_a_persons_first_good_work_on_an_item_counts(explaining):
    report = collect_work(explaining, [(0, 1, "short"), (0, 1, "the corners are sharp"), (0, 1, "its edges are round")])
    assert (report.accepted, report.rejected) == (1, {"too short": 1, "repeat by the same person": 1})


def test_work_that_someone_else_edited_counts_only_if_the_rules_say_so(explaining, tmp_path):
    export = write_export(explaining, tmp_path / "e.json", [(0, 4, "someone changed this text", {"updated_by": 9})])
    assert collect(explaining.path, exports=[export]).rejected == {"edited by someone else": 1}
    edit_settings(explaining, "accept_edits_by_others = false", "accept_edits_by_others = true")
    assert collect(explaining.path, offline=True).accepted == 1
