"""A search for text on which the tokenizer's time grows faster than its length. It fails if it finds any."""

import sys
import time

from tests.support.chat_text import looping_texts
from vqax_tools.metrics import ptb

TEXTS = 1500
SHORT = 400
LONG = 6400
MAX_SLOWDOWN = 2
"""Of the time per character, from the short text to the long one."""


def seconds_per_character(start, loop, end, length):
    text = start + loop * (length // len(loop)) + end
    ptb._tokenize_piece.cache_clear()
    started = time.process_time()
    ptb.tokenize(text)
    return (time.process_time() - started) / len(text)


def grows_too_fast(parts, short, long):
    return seconds_per_character(*parts, long) > MAX_SLOWDOWN * seconds_per_character(*parts, short)


def main():
    seed = int(sys.argv[1]) if len(sys.argv) > 1 else 0
    suspects = [parts for parts in looping_texts(TEXTS, seed) if grows_too_fast(parts, SHORT, LONG)]
    # Short timings are noisy, so each suspect is tried again at greater lengths.
    slow = [parts for parts in suspects if all(grows_too_fast(parts, LONG, 8 * LONG) for _ in range(2))]
    print(f"Of {TEXTS:,} looping texts, {len(slow)} took more than linear time.", *slow, sep="\n")
    sys.exit(1 if slow else 0)


if __name__ == "__main__":
    main()
