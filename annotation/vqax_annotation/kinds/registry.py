"""All kinds of campaign. To add one, write its file and list it here."""

from vqax_annotation.campaign import Campaign
from vqax_annotation.kinds.definition import Kind
from vqax_annotation.kinds.explain import EXPLAIN
from vqax_annotation.kinds.judge import JUDGE
from vqax_annotation.kinds.point import POINT
from vqax_tools.errors import VqaxError

KINDS: dict[str, Kind] = {kind.name: kind for kind in (EXPLAIN, POINT, JUDGE)}


def kind_of(campaign: Campaign) -> Kind:
    name = campaign.settings.kind
    if name not in KINDS:
        raise VqaxError(
            f"{campaign.path} is of the kind {name!r}, but this vqax-tools has only {', '.join(KINDS)}. "
            "Use the version that made it."
        )
    return KINDS[name]
