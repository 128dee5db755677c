"""Writing campaign-results.json, for the kinds whose work joins a release."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from vqax_annotation.campaign import Item
from vqax_annotation.work import Review
from vqax_tools.release.contributions import CAMPAIGN_RESULTS, CampaignResults, Contribution


def write_contributions(
    review: Review, folder: Path, make_contribution: Callable[[Item, dict[str, Any]], Contribution]
) -> None:
    """Write the file that `build` reads.

    Args:
        review: The campaign's work.
        folder: Where the file goes.
        make_contribution: Puts an item's accepted values, given by pseudonym, into the field where they belong.
    """
    campaign = review.campaign
    rejected_authors = defaultdict(set)
    for work in review.rejected:
        rejected_authors[work.token].add(review.pseudonym(work))

    contributions = []
    for token, item in campaign.items.items():
        values = {review.pseudonym(work): work.value for work in review.accepted.get(token, ())}
        withdrawn = rejected_authors.get(token, set()) - values.keys()
        if values or withdrawn:
            contribution = make_contribution(item, values)
            contribution.row = item.row if values else None  # a row without accepted work must not enter a release
            contribution.withdrawn = sorted(withdrawn)
            contributions.append(contribution)

    knows_its_dataset = campaign.info is not None and not campaign.info.is_pool
    results = CampaignResults(
        dataset=campaign.settings.dataset,
        info=campaign.info if knows_its_dataset else None,
        generated=campaign.settings.generated,
        contributions=contributions,
    )
    (folder / CAMPAIGN_RESULTS).write_bytes(msgspec.json.encode(results))
