"""Which files belong to which of the systems that are compared."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from vqax_tools.errors import VqaxError
from vqax_tools.evaluate.predictions import ANSWER_MAPS, EXPLANATION_MAPS, map_folder


class System(NamedTuple):
    """One model's output."""

    name: str
    predictions: Path | None
    maps: Path | None
    compare_maps: Path | None


def list_systems(predictions: Sequence[Path], maps: Sequence[Path], compare_maps: Sequence[Path]) -> list[System]:
    """Each list is empty or has a path for every system. A folder that `predict` wrote brings its own maps."""
    main_paths = predictions or maps
    lists_agree = all(len(paths) in (0, len(main_paths)) for paths in (maps, compare_maps))
    if not main_paths or not lists_agree:
        raise VqaxError("Give predictions, --maps or both. With several systems, repeat each option once for each.")
    names = _names(main_paths)
    systems = []
    for index, path in enumerate(main_paths):
        system = System(
            name=names[index],
            predictions=path if predictions else None,
            maps=maps[index] if maps else map_folder(path, EXPLANATION_MAPS),
            compare_maps=compare_maps[index] if compare_maps else map_folder(path, ANSWER_MAPS),
        )
        if compare_maps and not system.maps:
            raise VqaxError(f"{path} has no maps to hold to --compare-maps. Name them with --maps.")
        systems.append(system)
    return systems


def _names(paths: Sequence[Path]) -> list[str]:
    """Short names, unless two would be the same.

    >>> _names([Path("runs/pjx.json"), Path("runs/gve.json")])
    ['pjx', 'gve']
    """
    stems = [path.stem for path in paths]
    if len(set(stems)) == len(stems):
        return stems
    return [str(path) for path in paths]
