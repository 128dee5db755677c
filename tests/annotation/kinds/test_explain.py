import pytest

from tests.annotation.support import collect_work, prepared, results_of
from vqax_annotation.selection import Selection


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("Because  the corners are\nsharp", "the corners are sharp"),
        ("The answer is yes because: it has corners", "it has corners"),
        ("角がとても尖っているから", "角がとても尖っているから"),
    ],
)
def test_accepted_text_loses_only_white_space_and_a_retyped_lead(explaining, typed, kept):
    collect_work(explaining, [(0, 1, typed)])
    (contribution,) = results_of(explaining).contributions
    assert list(contribution.explanations.values()) == [kept]


def test_each_rule_rejects_with_its_reason(explaining):
    row = next(iter(explaining.items.values())).row
    reason_of_text = {
        "   ": "blank text",
        "=SUM(A1)": "too short",
        "word " * 200: "too long",
        f"{row.question} It is {row.answer}.": "repeats the question or answer",
    }
    entries = [(0, user, text) for user, text in enumerate(reason_of_text)]
    report = collect_work(explaining, [*entries, (0, 9, {"text": 5})])
    assert report.rejected == dict.fromkeys([*reason_of_text.values(), "unreadable result"], 1)
    assert '"\'=SUM(A1)"' in (explaining.path / "results/rejected.csv").read_text()


@pytest.mark.parametrize(
    ("answers", "is_pasted"),
    [("abc", False), ("abca", True), ("a" * 9, False), ("a" * 10, True)],
)
def test_one_sentence_may_serve_a_few_items_and_more_with_one_answer(small_release, tmp_path, answers, is_pasted):
    photo = next(small_release.rows("vqa-x", "test", ["image"])).image
    (tmp_path / "a.jpg").write_bytes(photo)
    lines = [f"a.jpg,Which is number {index}?,{answer}" for index, answer in enumerate(answers)]
    (tmp_path / "items.csv").write_text("\n".join(["image,question,answer", *lines]))
    campaign = prepared(tmp_path / "c", "explain", tmp_path / "items.csv")

    report = collect_work(campaign, [(index, 7, "I can see it clearly.") for index in range(len(answers))])
    assert report.rejected == ({"pasted across items": len(answers)} if is_pasted else {})


def test_agreement_is_the_mean_word_overlap(birds, tmp_path):
    campaign = prepared(tmp_path / "c", "explain", Selection(birds, counts={"test": 1}))
    report = collect_work(campaign, [(0, 1, "a red bill"), (0, 2, "a white bill"), (0, 3, "big flat feet")])
    assert report.agreement == {"word_overlap": pytest.approx((0.5 + 0 + 0) / 3)}
