"""Questions, activities and explanations about drawn scenes.

Every explanation names something about its thing that neither the question nor the answer gives away, and every
scene has other things in it. So a model has to look at the right place.
"""

from collections.abc import Iterator, Sequence
from random import Random

import msgspec

from vqax_tools.datasets.formats.vqa import SUBSET_OF_SPLIT
from vqax_tools.io.photo_names import coco_file_name
from vqax_tools.sample.scenes import HEIGHT, PATTERNS, SHAPES, WIDTH, Thing, arrange, draw_masks, draw_scene
from vqax_tools.schema import SPLITS, Row, Split

_THINGS = 3
_QUESTIONS = {
    "what pattern is on the": (
        "What pattern is on the {colour} object?",
        [
            "the {colour} {shape} is {pattern} all over",
            "The {shape} is {colour} and {pattern}.",
            "there is a {pattern} coat on the {colour} {shape}",
            "a {pattern} {colour} {shape} is in the picture",
        ],
    ),
    "what shape is the": (
        "What shape is the {colour} object?",
        [
            "the {pattern} {colour} object has the outline of a {shape}",
            "It is a {colour} {shape} and it is {pattern}.",
            "the {colour} one is a {pattern} {shape}",
            "its {pattern} {colour} body forms a {shape}",
        ],
    ),
}
_ACTIVITIES = {
    "circle": ("juggling, with balls", "sports"),
    "square": ("moving boxes", "home activities"),
    "triangle": ("sailing, general", "water activities"),
    "star": ("stargazing", "miscellaneous"),
    "cross": ("first aid", "occupation"),
}
_ACTIVITY_EXPLANATIONS = [
    "a {pattern} {colour} {shape} is lying on the mat",
    "The mat holds a {colour} {shape} that is {pattern}.",
    "there is a {pattern} {shape} in {colour} on the black mat",
    "the thing in use is a {pattern} {colour} {shape}",
]


def question_rows(split: Split, scenes: int, seed: int, photos: bool) -> Iterator[Row]:
    """One question about each thing of each scene."""
    for number, random, things in _scenes("vqa-x", split, scenes, seed):
        image = draw_scene(things, Random(number)) if photos else None
        descriptions = _describe(things, random)
        for index, thing in enumerate(things):
            question_type = random.choice(list(_QUESTIONS))
            question, templates = _QUESTIONS[question_type]
            asks_for_pattern = "pattern" in question_type
            answer = thing.pattern if asks_for_pattern else thing.shape
            answers = _ten_answers(answer, PATTERNS if asks_for_pattern else SHAPES, random)
            yield msgspec.structs.replace(
                _explained(f"{number}{index:03d}", thing, templates, split, random, image),
                image_id=str(number),
                image_file=coco_file_name(number, f"{SUBSET_OF_SPLIT[split]}2014"),
                question=question.format(**vars(thing)),
                question_type=question_type,
                answer_type="other",
                answer=answer,
                answers=answers,
                answer_confidences=["yes" if given == answer else "maybe" for given in answers],
                descriptions=descriptions,
            )


def activity_rows(split: Split, scenes: int, seed: int, photos: bool) -> Iterator[Row]:
    """The thing on the black mat tells the activity."""
    for number, random, things in _scenes("act-x", split, scenes, seed):
        on_mat = things[0]
        image = draw_scene(things, Random(-number), on_mat) if photos else None
        stem = f"{number:09d}"
        activity, category = _ACTIVITIES[on_mat.shape]
        yield msgspec.structs.replace(
            _explained(stem, on_mat, _ACTIVITY_EXPLANATIONS, split, random, image),
            image_id=stem,
            image_file=f"{stem}.jpg",
            video_id=f"video{number // 2}",
            answer=activity,
            category=category,
            descriptions=_describe(things, random),
        )


def _scenes(dataset: str, split: Split, count: int, seed: int) -> Iterator[tuple[int, Random, list[Thing]]]:
    """Each scene has a generator of its own, so that it is the same however many are drawn."""
    first = (SPLITS.index(split) + 1) * 10_000_000
    for number in range(first, first + count):
        random = Random(f"{dataset} {seed} {number}")
        yield number, random, arrange(random, _THINGS)


def _ten_answers(answer: str, possible: Sequence[str], random: Random) -> list[str]:
    """As in VQA, up to two annotators may say something else."""
    answers = [answer] * 10
    dissenters = random.choice([0, 0, 1, 2])
    for annotator in random.sample(range(10), dissenters):
        answers[annotator] = random.choice(possible)
    return answers


def _explained(
    row_id: str, thing: Thing, templates: list[str], split: Split, random: Random, image: bytes | None
) -> Row:
    """As upstream: fewer explanations in train, and masks only on part of val and test."""
    count = random.choice([1, 2]) if split == "train" else 3
    chosen = random.sample(templates, count)
    has_masks = random.random() < 0.8 and split != "train" and image
    return Row(
        id=row_id,
        image=image,
        width=WIDTH,
        height=HEIGHT,
        explanations=[template.format(**vars(thing)) for template in chosen],
        masks=draw_masks(thing, Random(row_id)) if has_masks else [],
    )


def _describe(things: list[Thing], random: Random) -> list[str]:
    shuffled = random.sample(things, len(things))
    first, second, third = [f"a {thing.colour} {thing.shape}" for thing in shuffled]
    return [f"A picture of {first}, {second} and {third}.", f"{third.capitalize()} is next to {first}."]
