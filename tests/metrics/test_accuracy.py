import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vqax_tools.metrics.accuracy import Grader, normalize_answer
from vqax_tools.schema import AnswerRule, Row


@given(st.lists(st.sampled_from(["yes", "no"]), min_size=10, max_size=10))
def test_vqa_accuracy_is_the_leave_one_out_mean(answers):
    credits = []
    for left_out in range(10):
        others = answers[:left_out] + answers[left_out + 1 :]
        credits.append(min(1, others.count("yes") / 3))
    grader = Grader(AnswerRule(votes="leave-one-out"))
    assert grader.credit("Yes.", Row(id="1", answers=answers)) == pytest.approx(np.mean(credits))


@pytest.mark.parametrize(
    ("answer", "normalized"),
    [
        ("The T-shirt!", "t shirt"),
        ("Two", "2"),
        ("1,000", "1000"),
        ("2.5.", "2.5"),
        ("dont", "don't"),
        ("red, blue", "red blue"),
    ],
)
def test_answers_are_normalized(answer, normalized):
    assert normalize_answer(answer) == normalized


@pytest.mark.parametrize(
    ("rule", "answer", "credit"),
    [
        (AnswerRule(), "Red!", 1),
        (AnswerRule(), "pink", 0),
        (AnswerRule(normalize=False), "Red", 0),
        (AnswerRule(votes="leave-one-out"), "Pink", 0.9),
        (AnswerRule(votes="all"), "Pink", 1),
        (AnswerRule(votes="all"), "rose", 1 / 3),
        (AnswerRule(votes="all", normalize=False), "Pink", 0),
    ],
)
def test_credit_follows_the_rule(rule, answer, credit):
    row = Row(id="1", answer="red", answers=["red"] * 6 + ["pink"] * 3 + ["rose"])
    assert Grader(rule).credit(answer, row) == pytest.approx(credit)


def test_a_row_without_votes_is_graded_by_its_answer():
    assert Grader(AnswerRule(votes="leave-one-out")).credit("red", Row(id="1", answer="red")) == 1


def test_nothing_is_right_in_a_row_without_an_answer():
    assert Grader(AnswerRule()).credit("", Row(id="1")) == 0


@pytest.mark.parametrize(
    ("allowed", "predicted", "true", "is_right"),
    [
        (True, "skiing", "skiing, downhill", True),
        (True, "skiing, downhill", "skiing", True),
        (True, "skiing, uphill", "skiing, downhill", False),
        (False, "skiing", "skiing, downhill", False),
    ],
)
def test_labels_are_cut_only_where_the_rule_allows_and_one_side_is_short(allowed, predicted, true, is_right):
    row = Row(id="1", answer=true)
    grader = Grader.for_answers(AnswerRule(short_labels=allowed), [predicted], [row])
    assert grader.is_true(predicted, row) == is_right
