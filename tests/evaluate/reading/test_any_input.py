"""No text makes the reader crash or stall."""

import resource
import subprocess
import sys
from contextlib import suppress
from random import Random

import pytest

from vqax_tools.errors import VqaxError
from vqax_tools.evaluate.predictions import read_predictions

PIECES = [
    *"{}[]()<>*_`#|\"':,.-\\ \n\0\ud83d",
    *["yes", "because ", "Answer:", "the answer is ", "<think>", "</think>", "</s>", "['", '{"answer":', " (", "so "],
    *["\\boxed{", "<answer>", "Explanation", "ASSISTANT:", "None", ". ", "1,", "\\ud83d", '"}', "']"],
]
HEADERS = ["answer", "explanation", "text", "caption", "pred", "other", "explains", "question_id"]


def test_random_records_are_read_or_refused(four_rows):
    rows = {row.id: row for row in four_rows.rows("vqa-x", "test")}
    random = Random(0)

    def cell():
        text = "".join(random.choices(PIECES, k=random.randrange(9)))
        return random.choice([text] * 30 + [[text], [text, text], {"answer": text}, None, 1.5, True, b"x"])

    read = 0
    for _ in range(1000):
        headers = random.sample(HEADERS, random.randint(1, 2))
        records = [{"id": row_id} | {header: cell() for header in headers} for row_id in rows]
        with suppress(VqaxError):
            " ".join(read_predictions(records, four_rows, "vqa-x", "test", rows).notes).encode()
            read += 1
    assert read > 100


@pytest.mark.slow
def test_long_repeats_take_linear_time():
    """Each text is 20 times the longest allowed, so that a quadratic step would run far past the limit."""
    program = f"""
from vqax_tools.evaluate.reading.forms import cuts_of
from vqax_tools.evaluate.reading.wrappers import unwrap
for piece in {PIECES!a}:
    text = "a" + piece * (200_000 // len(piece)) + "a"
    unwrap(text)
    cuts_of(text, is_answer=lambda text: False)
"""

    def limit_cpu():
        resource.setrlimit(resource.RLIMIT_CPU, (120, 120))

    subprocess.run([sys.executable, "-c", program], check=True, preexec_fn=limit_cpu)
