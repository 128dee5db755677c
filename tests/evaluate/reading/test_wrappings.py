"""NLX-GPT's published predictions keep their scores however they are wrapped, or else are refused."""

import json

import pytest

from vqax_tools.errors import VqaxError
from vqax_tools.evaluate import evaluate
from vqax_tools.evaluate.predictions import read_predictions
from vqax_tools.metrics.options import ReadingOptions

pytestmark = pytest.mark.slow

# A and E stand for the answer and the explanation.
READ = [
    "{A} because {E}<|endoftext|>",
    "The answer is **{A}**. {E}.",
    "Answer: {A} Explanation: {E}",
    "**Explanation:** {E}\n\n**Answer:** {A}",
    '{{"answer": "{A}", "explanation": "{E}"}}',
    '```json\n{{"reasoning": "{E}", "final_answer": "{A}"}}\n```',
    "<think>Maybe the answer is no, because of the light.</think>\n{A}, because {E}",
    "Because {E}. So the answer is {A}.",
    "\x1b[32m{A}\x1b[0m because {E}",
    "{A}. {E}.",
    "{A}, {E}",
    "{A}\n{E}",
    "{E}.\n\n{A}",
    "<answer>{A}</answer><explanation>{E}</explanation>",
    "USER: <image>\nWhat is it? ASSISTANT: {A} because {E}</s>",
    "### Answer\n{A}\n\n### Explanation\n{E}",
    "Sure! The answer is {A}. This is because {E}. Let me know if you need anything else!",
    "**{A}** — {E}.",
    "1. Answer: {A}\n2. Reason: {E}",
    "{E}. Therefore, the final answer is $\\boxed{{{A}}}$.",
    'Based on the image, the answer is "{A}" since {E}.',
    "- **Answer**: {A}\n- **Why**: {E}\n- **Confidence**: high",
    "answer: {A}\nexplanation: |\n  {E}",
    "{A} ({E})",
    "<|begin_of_box|>{A}<|end_of_box|> {E}",
    "Short answer: {A}.\n\nLong answer: {E}.",
    "<SUMMARY>I will look.</SUMMARY><REASONING>{E}</REASONING><CONCLUSION>{A}</CONCLUSION>",
    "{A}! 😊 {E}",
    "Thought: {E}\nAnswer: {A}",
    "Answer - {A}\nExplanation - {E}",
    "{E}\n#### {A}",
    "{A}.\n\nHere's why:\n* {E}",
]
REFUSED = [
    "| Answer | Explanation |\n|---|---|\n| {A} | {E} |",
    "I'd say {A}, as {E}.",
    "Step 1: Look at the image.\nStep 2: {E}.\nFinal Answer: {A}",
    "Looking at the picture, I can see that {E}, so my answer is {A}.",
    "{A} {E}",
]


@pytest.fixture(scope="module")
def score_wrapped(shared, text_release):
    published = json.loads((shared / "nlxgpt/predictions_test_full.json").read_text())

    def score_wrapped(*templates):
        texts = {}
        for number, record in enumerate(published):
            answer, explanation = record["caption"].split(" because ")
            template = templates[number % len(templates)]
            texts[record["image_id"]] = template.format(A=answer.capitalize(), E=explanation.replace('"', ""))
        report = evaluate(texts, text_release, resamples=0)
        return report.accuracy, report.cider

    return score_wrapped


@pytest.mark.parametrize("template", READ)
def test_a_wrapping_changes_no_score(score_wrapped, template):
    assert score_wrapped(template) == pytest.approx((78.77, 97.19), abs=0.005)


def test_a_model_may_mix_forms(score_wrapped):
    assert score_wrapped(*READ) == pytest.approx((78.77, 97.19), abs=0.005)


@pytest.mark.parametrize("template", REFUSED)
def test_an_unknown_form_is_refused(score_wrapped, template):
    with pytest.raises(VqaxError, match="--captions full"):
        score_wrapped(template)


def test_peoples_own_explanations_stay_exactly_as_written(text_release):
    rows = {row.id: row for row in text_release.rows("vqa-x", "train")}
    written = {row.id: row.explanations[0] for row in rows.values()}
    records = [{"id": row_id, "explanation": text} for row_id, text in written.items()]
    options = ReadingOptions(explanation_column="explanation")
    assert read_predictions(records, text_release, "vqa-x", "train", rows, options=options).explanations == written
