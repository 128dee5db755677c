"""`campaign create`: make the folder, then bring the server in line with it."""

from collections.abc import Mapping
from pathlib import Path

import msgspec

from vqax_annotation.campaign import Campaign
from vqax_annotation.kinds.registry import KINDS, kind_of
from vqax_annotation.options import require_valid_annotators, require_valid_source
from vqax_annotation.prepare import prepare
from vqax_annotation.request import Request, make_request
from vqax_annotation.selection import Selection
from vqax_annotation.settings import change_setting
from vqax_tools.errors import VqaxError, require_choice
from vqax_tools.io.atomic import exclusive, is_vacant
from vqax_tools.io.decoding import has_lone_surrogate
from vqax_tools.io.files import PathLike
from vqax_tools.release.contributions import CAMPAIGN_SETTINGS
from vqax_tools.schema import Split


class CreateReport(msgspec.Struct):
    """What `create` did."""

    campaign: str
    """The folder."""
    items: int
    """How many the campaign has."""
    tasks_added: int
    """How many of them this run put on the server."""
    projects: list[str]
    """The addresses at which annotators press "Label All Tasks"."""
    notes: list[str]
    """What was left out or ignored when the items were chosen."""


def create(
    folder: PathLike,
    kind: str | None = None,
    source: Selection | PathLike | None = None,
    *,
    dataset: str | None = None,
    annotators: Mapping[Split, int] | None = None,
    images: str | None = None,
    launch: bool = True,
    url: str | None = None,
    token: str | None = None,
) -> CreateReport:
    """Make a campaign and launch it.

    On an existing campaign it only adds what the server lacks, and sends the current template and instructions.
    There, `kind`, `source`, `dataset` and `annotators` must be all left out, or all as they were.

    Args:
        folder: A new or empty folder, or an existing campaign.
        kind: What annotators do, such as "explain", "point" or "judge".
        source: A `Selection` from a release, or the path of a table of your own items.
        dataset: For a table, the name of the dataset that its items belong to. A `Selection` names its own.
        annotators: How many people work on each item of a split. By default the kind's numbers.
        images: Your own server's document root, or `s3://BUCKET/PREFIX`.
        launch: If False, only the folder is made, so that it can be edited first.
        url: Your own server. By default the campaign's, or else that of `serve`.
        token: For `url`. By default the variable LABEL_STUDIO_API_KEY.

    Returns:
        How many items and new tasks there are, and where annotators go.

    Raises:
        VqaxError: The options do not fit each other or the folder, no item qualifies, or the server fails.
    """
    folder = Path(folder)
    chosen = source if source is None or isinstance(source, Selection) else Path(source)
    annotators = annotators or {}
    if dataset and not isinstance(chosen, Path):
        raise VqaxError("`dataset` names the dataset of a table of items. Give the table, or put it in the Selection.")
    image_place = _image_place(images) if images else None

    notes = []
    if not (folder / CAMPAIGN_SETTINGS).exists():
        notes = _make_folder(folder, kind, chosen, annotators, dataset)
    elif kind or chosen or annotators:
        _require_same_request(Campaign(folder), make_request(kind, chosen, annotators, dataset))

    with exclusive(folder):
        campaign = Campaign(folder)
        require_valid_annotators(kind_of(campaign), campaign.settings.annotators, campaign.settings_path)
        if image_place:
            campaign.settings = change_setting(campaign.settings_path, "images", image_place)
        if not launch:
            if url:
                campaign.settings = change_setting(campaign.settings_path, "server", url)
            return CreateReport(str(folder), len(campaign.items), tasks_added=0, projects=[], notes=notes)

        from vqax_annotation.launch import launch_campaign  # Label Studio's SDK is slow to import

        launched = launch_campaign(campaign, url, token)
    return CreateReport(str(folder), len(campaign.items), launched.tasks_added, launched.project_urls, notes)


def _image_place(images: str) -> str:
    place = images if images.startswith("s3://") else str(Path(images).resolve())
    if has_lone_surrogate(place):
        raise VqaxError(f"--images {place} is not UTF-8, so the server cannot be told of it. Rename the folder.")
    return place


def _make_folder(
    folder: Path,
    kind_name: str | None,
    source: Selection | Path | None,
    annotators: Mapping[Split, int],
    dataset: str | None,
) -> list[str]:
    if not is_vacant(folder):
        raise VqaxError(f"{folder} exists and is not a campaign, so it is left alone. Name a new folder.")
    if not kind_name or not source:
        raise VqaxError(f"{folder} is not a campaign yet. Give --kind, and --release or --items.")
    require_choice("kind", kind_name, KINDS)
    kind = KINDS[kind_name]
    require_valid_source(kind, source)
    require_valid_annotators(kind, annotators, "--annotators")
    return prepare(folder, kind, source, annotators, dataset)


def _require_same_request(campaign: Campaign, request: Request) -> None:
    asked = request.options()
    for name, value in campaign.request.options().items():
        if asked.get(name) != value:
            raise VqaxError(
                f"{campaign.path} was made with other options ({name}: {value}). "
                "Leave all of them out to go on with it, or use a new folder."
            )
