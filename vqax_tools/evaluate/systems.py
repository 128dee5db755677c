"""Which files belong to which of the systems that are compared."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from vqax_tools.errors import VqaxError
from vqax_tools.evaluate.predictions import ANSWER_MAPS, EXPLANATION_MAPS, Source, map_folder
from vqax_tools.evaluate.reading.sheet import NAME_IN_MEMORY, as_path


class System(NamedTuple):
    """One model's output."""

    name: str
    predictions: "Source | None"
    maps: Path | None
    compare_maps: Path | None


def list_systems(predictions: Sequence[Source], maps: Sequence[Path], compare_maps: Sequence[Path]) -> list[System]:
    """Each list is empty or has a path for every system. A folder that `predict` wrote brings its own maps."""
    sources: Sequence[Source] = predictions or maps
    lists_agree = all(len(paths) in (0, len(sources)) for paths in (maps, compare_maps))
    if not sources or not lists_agree:
        raise VqaxError("Give predictions, --maps or both. With several systems, repeat each option once for each.")
    names = _names(sources)
    systems = []
    for index, source in enumerate(sources):
        system = System(
            name=names[index],
            predictions=source if predictions else None,
            maps=maps[index] if maps else map_folder(source, EXPLANATION_MAPS),
            compare_maps=compare_maps[index] if compare_maps else map_folder(source, ANSWER_MAPS),
        )
        if compare_maps and not system.maps:
            raise VqaxError(f"{system.name} has no maps to hold to --compare-maps. Name them with --maps.")
        systems.append(system)
    return systems


def _names(sources: Sequence[Source]) -> list[str]:
    """Short names, unless two would be the same.

    >>> _names([Path("runs/pjx.json"), Path("runs/gve.json")])
    ['pjx', 'gve']
    """
    paths = []
    for number, source in enumerate(sources, 1):
        in_memory = NAME_IN_MEMORY if len(sources) == 1 else f"{NAME_IN_MEMORY} {number}"
        paths.append(as_path(source) or Path(in_memory))
    stems = [path.stem for path in paths]
    if len(set(stems)) == len(stems):
        return stems
    return [str(path) for path in paths]
