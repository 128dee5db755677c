import pytest

from tests.annotation.support import results_of
from tests.support.helpers import write_export
from vqax_annotation.collect import collect
from vqax_annotation.labelstudio.history import History
from vqax_tools.errors import VqaxError


def test_another_projects_export_is_not_saved(explaining, shared):
    with pytest.raises(VqaxError, match="no task of this campaign"):
        collect(explaining.path, exports=[shared / "label-studio/textarea.json"])
    assert not History(explaining).tasks


def test_an_old_export_given_late_undoes_nothing(explaining, tmp_path):
    edited = {"updated_at": "2027-02-01T00:00:00Z"}
    old = write_export(explaining, tmp_path / "old.json", [(0, 1, "a star lies there", {})])
    new = write_export(explaining, tmp_path / "new.json", [(0, 1, "a moon lies there", edited)])
    collect(explaining.path, exports=[new, old, new])
    assert list(results_of(explaining).contributions[0].explanations.values()) == ["a moon lies there"]
    assert len(History(explaining).files) == 2
