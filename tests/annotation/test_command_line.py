import subprocess
import sys

import pytest
from typer.testing import CliRunner

from tests.support.helpers import picture, write_export
from vqax_annotation.campaign import Campaign
from vqax_tools.cli import app

ONLY_FOR_RELEASES = [
    "--count 5",
    "--seed 0",
    "--min-agreement 3",
    "--trivial-type why",
    "--skip other",
    "--again",
    "--pairs",
    "--predictions p.json",
    "--captions full",
    "--photos photos",
    "--download",
]


def campaign_command(*arguments, code=0):
    result = CliRunner().invoke(app, ["campaign", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


@pytest.mark.parametrize("option", ONLY_FOR_RELEASES)
@pytest.mark.parametrize("source", [["--kind", "explain", "--items", "items.csv"], []])
def test_options_for_a_release_are_refused_without_one(explaining, source, option):
    output = campaign_command("create", explaining.path, "--no-launch", *source, *option.split(), code=2)
    assert f"{option.split()[0]}." in output
    assert "--release" in output


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--release r --items t.csv", "not both"),
        ("--dataset birds", "leave out --dataset"),
        ("--release r --count test=1 --count TEST=2", "test has two numbers"),
        ("--release r --annotators 1 --annotators 2", "Every split has two numbers"),
        ("--release r --count 0", "above zero"),
        ("--release r --count dev=3", "like test=3"),
    ],
)
def test_unclear_options_are_refused(tmp_path, options, message):
    assert message in campaign_command("create", tmp_path / "c", "--kind", "explain", *options.split(), code=2)


def test_one_item_of_a_named_dataset(tmp_path):
    (tmp_path / "a.jpg").write_bytes(picture())
    (tmp_path / "items.csv").write_text("image,answer\na.jpg,wren")
    options = ["--kind", "explain", "--items", tmp_path / "items.csv", "--dataset", "birds", "--no-launch"]
    assert "has 1 item." in campaign_command("create", tmp_path / "c", *options)
    campaign = Campaign(tmp_path / "c")
    assert campaign.settings.dataset == "birds"

    export = write_export(campaign, tmp_path / "e.json", [(0, 1, "its tail points up", {})])
    output = campaign_command("collect", campaign.path, "--export", export)
    assert "Accepted 1 annotation. Finished 1 of 1 item." in output


@pytest.mark.parametrize(("captions", "judged"), [("full", "it swims"), ("explanation", "swan because it swims")])
def test_captions_say_how_predictions_are_read(birds, tmp_path, captions, judged):
    (tmp_path / "p.csv").write_text("id,caption\nexplained,swan because it swims")
    options = ["--kind", "judge", "--release", birds, "--predictions", tmp_path / "p.csv", "--captions", captions]
    campaign_command("create", tmp_path / "c", *options, "--no-launch")
    assert [item.generated for item in Campaign(tmp_path / "c").items.values()] == [judged]


def test_listing_the_kinds_needs_no_extra_and_no_heavy_library():
    program = "import sys, vqax_annotation.kinds.registry; print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "pyarrow", "PIL", "scipy", "httpx", "label_studio_sdk", "tomli_w"} & set(imported.split())
