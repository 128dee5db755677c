"""A whole kind of campaign: people say whether an item's answer is right."""

from itertools import combinations

from vqax_annotation.kinds.definition import Kind, Reading, Screen
from vqax_annotation.kinds.registry import KINDS
from vqax_annotation.labelstudio.regions import parse_regions
from vqax_tools.io.spreadsheet import write_csv

TEMPLATE = """<View>
  <Header value="$question"/>
  <Image name="image" value="$image"/>
  <Header value="Is this answer right? $answer"/>
  <Choices name="verdict" toName="image"><Choice value="right"/><Choice value="wrong"/></Choices>
</View>"""


def read_verdict(submission):
    regions = parse_regions(submission.result)
    if not regions or regions[0].value.choices not in (["right"], ["wrong"]):
        return Reading(None, "no verdict")
    return Reading(regions[0].value.choices[0])


def same_verdicts(item, verdicts):
    return [float(first == second) for first, second in combinations(verdicts, 2)]


def write_verdicts(review, folder):
    table = []
    for token, accepted in review.accepted.items():
        row = review.campaign.items[token].row
        table += [(row.id, review.pseudonym(work), work.value) for work in accepted]
    write_csv(folder / "verdicts.csv", ("id", "annotator", "verdict"), table)


KINDS["verify"] = Kind(
    name="verify",
    counts={"test": 3},
    annotators={"train": 1, "val": 2, "test": 2},
    screen=lambda item, wording: Screen(TEMPLATE, "<p>Look at the photo, and check the answer.</p>"),
    read=lambda campaign, submissions: [read_verdict(submission) for submission in submissions],
    similarity_name="same_verdict",
    similarities=same_verdicts,
    write_results=write_verdicts,
)
