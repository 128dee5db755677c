import pytest

from tests.annotation.support import collect_work, edit_settings
from vqax_annotation.campaign import Campaign
from vqax_annotation.collect import collect
from vqax_annotation.create import create
from vqax_tools.errors import VqaxError


def test_rules_are_settings_as_people_save_them(explaining):
    assert collect_work(explaining, [(0, 1, "sharp corners")]).accepted == 0
    edit_settings(explaining, "min_words = 3", "Min_Words = 2")
    explaining.settings_path.write_text("\ufeff" + explaining.settings_path.read_text(), newline="\r\n")
    assert collect(explaining.path, offline=True).accepted == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("min_words", "min_wrods", r"campaign\.toml: .*unknown field `min_wrods`"),
        ("min_words = 3", "min_words = 200", "above its maximum"),
        ('"explain"', '"point"', "cannot change its kind"),
        ('"vqa-x"', '"act-x"', "cannot change its dataset"),
    ],
)
def test_settings_that_would_spoil_the_work_are_refused(explaining, old, new, message):
    edit_settings(explaining, old, new)
    with pytest.raises(VqaxError, match=message):
        collect(explaining.path, offline=True)


@pytest.mark.parametrize("spelling", ['images = ""', "  Images='old'", ""])
def test_create_keeps_a_persons_comments(explaining, spelling):
    edit_settings(explaining, 'images = ""', f"{spelling} # ask the lab")
    edit_settings(explaining, "[rules]", "# agreed on Monday\n[rules]")
    create(explaining.path, images="s3://bucket/photos", url="https://labels.example.org", launch=False)

    settings = Campaign(explaining.path).settings
    assert (settings.images, settings.server) == ("s3://bucket/photos", "https://labels.example.org")
    text = explaining.settings_path.read_text()
    assert "# ask the lab" in text
    assert "# agreed on Monday" in text
