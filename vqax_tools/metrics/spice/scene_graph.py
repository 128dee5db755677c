"""What some sentences say, as objects with attributes and relations. Synonyms are merged as they are added.

>>> graph = SceneGraph.of([("car", "red"), ("automobile", "red"), ("car", "road", "on")])
>>> for fact in graph.facts():
...     print(*("/".join(sorted(concept.words)) for concept in fact))
automobile/car
automobile/car red
road
automobile/car on road
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from vqax_tools.metrics.meteor.lexicon import synsets

WordTuple = tuple[str, ...]
"""(object,), (object, attribute) or (subject, object, relation), as lemmas."""


@dataclass(eq=False)
class Concept:
    """A thing, a quality or a relation: the words that were used for it, and all their senses in WordNet."""

    words: set[str]
    senses: set[str]

    @classmethod
    def of(cls, word: str) -> "Concept":
        wordnet_spelling = word.strip().lower().replace(" ", "_")
        return cls({word}, set(synsets(wordnet_spelling)))

    def resembles(self, other: "Concept") -> bool:
        return bool(self.words & other.words or self.senses & other.senses)

    def similarity(self, other: "Concept") -> float:
        """For concepts that resemble each other: 1 if they share a word, or else the share of common senses."""
        if self.words & other.words:
            return 1.0
        return len(self.senses & other.senses) / len(self.senses | other.senses)


Fact = tuple[Concept, ...]
"""(object,), (object, attribute) or (subject, relation, object)."""


class SceneGraph:
    def __init__(self) -> None:
        self._objects: list[Concept] = []
        self._attributes: dict[Concept, list[Concept]] = defaultdict(list)
        self._relations: dict[tuple[Concept, Concept], list[Concept]] = defaultdict(list)

    @classmethod
    def of(cls, tuples: Iterable[WordTuple]) -> "SceneGraph":
        graph = cls()
        for words in tuples:
            graph.add(words)
        return graph

    def add(self, words: WordTuple) -> None:
        subject = _merge_into(self._objects, words[0])
        if len(words) == 2:
            _merge_into(self._attributes[subject], words[1])
        elif len(words) == 3:
            target = _merge_into(self._objects, words[1])
            relation = words[2].removeprefix("be ")  # "be on" is "on"
            _merge_into(self._relations[subject, target], relation)

    def facts(self) -> list[Fact]:
        facts: list[Fact] = []
        for subject in self._objects:
            facts.append((subject,))
            facts += [(subject, attribute) for attribute in self._attributes[subject]]
        for (subject, target), relations in self._relations.items():
            facts += [(subject, relation, target) for relation in relations]
        return facts


def _merge_into(concepts: list[Concept], word: str) -> Concept:
    """Add a word to the most similar of the concepts, the first among equals, or else as a new one. Returns that."""
    new = Concept.of(word)
    candidates = [concept for concept in concepts if concept.resembles(new)]
    if not candidates:
        concepts.append(new)
        return new
    closest = max(candidates, key=new.similarity)
    closest.words |= new.words
    closest.senses |= new.senses
    return closest
