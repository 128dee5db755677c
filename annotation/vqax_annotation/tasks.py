"""What the server is told about an item. Every annotator can read all of it."""

import re
from pathlib import PurePosixPath

from vqax_annotation.campaign import Campaign, Item
from vqax_tools.schema import Row, words

_ACTIVITY_QUESTION = "What is the person doing?"


def blind(text: str) -> str:
    """Bare words, since capitals, punctuation and spacing would tell a model's sentence from a person's."""
    text = re.sub(r"(?i) (?=n't\b|'(?:s|re|ve|ll|d|m)\b)", "", text.replace("\u2019", "'"))
    return " ".join(words(re.sub(r"(?i)^\W*because\b|<\w+>|-[lr][rsc]b-", " ", text).replace("-", " ")))


def served_name(campaign: Campaign, row: Row) -> str:
    """Not the photo's own name, with which its published explanations could be looked up."""
    return campaign.token("image", row.image_sha256) + PurePosixPath(row.image_file).suffix.lower()


def task_text(campaign: Campaign, item: Item) -> dict[str, str]:
    row = item.row
    lead = (
        f"The answer is {row.answer} because ..." if row.question else f"The person is doing {row.answer} because ..."
    )
    text = {"question": row.question or _ACTIVITY_QUESTION, "answer": row.answer, "lead": lead}
    if item.contrast:
        text["other_answer"] = item.contrast.answer
    if campaign.settings.kind == "judge":
        sides = [blind(item.generated or ""), blind(item.human or "")]
        text["a"], text["b"] = sides if campaign.generated_side(item) == "a" else sides[::-1]
    return text


def task_data(campaign: Campaign, token: str, item: Item, image_base: str) -> dict[str, str]:
    images = {"image": item.row} | ({"other_image": item.contrast} if item.contrast else {})
    addresses = {key: image_base + served_name(campaign, row) for key, row in images.items()}
    return {**addresses, **task_text(campaign, item), "item": token}
