"""Scoring a model's attention maps against people's masks, or against other maps."""

from collections.abc import Sequence

from vqax_tools.evaluate.map_files import MapFiles
from vqax_tools.evaluate.requested import metrics_to_run
from vqax_tools.evaluate.section import Section, run_metrics
from vqax_tools.metrics import pointing
from vqax_tools.metrics.inputs import MapPairs
from vqax_tools.metrics.maps import HumanMaps
from vqax_tools.metrics.options import Options


class MapScorer:
    """Serves all systems of a comparison, so that the baselines of a set of rows are computed once."""

    def __init__(self, human_maps: HumanMaps, options: Options) -> None:
        self._human_maps = human_maps
        self._options = options
        self._baselines_by_ids: dict[tuple[str, ...], dict[str, pointing.PointingScores]] = {}

    def against_people(self, maps: MapFiles) -> list[Section]:
        conventions = Section(signature=[f"grid:{self._options.grid}", "masks:mean"])
        if not self._human_maps:
            # The maps may still be held to other maps, by the same metrics.
            metrics = metrics_to_run(MapPairs, self._options.metrics)
            signature = [metric.signature for metric in metrics if metric.signature]
            note = "The split has no masks, so no map was scored against people's."
            return [conventions, Section(signature=signature, notes=[note])]

        ids = maps.covered(list(self._human_maps), partial_ok=self._options.partial)
        consensus = pointing.consensus([self._human_maps[row_id] for row_id in ids])
        scores = run_metrics(MapPairs(maps.on_grid(ids, self._options.grid), consensus), ids, self._options.metrics)
        details = {"pointing_items": len(ids), "pointing_baselines": self._baselines(tuple(ids))}
        sections = [conventions, scores, Section(details=details, notes=maps.notes(ids))]
        if len(ids) < len(self._human_maps):
            partial = f"partial-maps:{len(ids)}/{len(self._human_maps)}"
            sections.append(Section(details={"partial": True}, signature=[partial]))
        return sections

    def against_maps(self, maps: MapFiles, other_maps: MapFiles, all_ids: Sequence[str]) -> Section:
        """Over all rows that `maps` covers, with or without masks."""
        own_ids = maps.covered(all_ids, partial_ok=True)
        ids = other_maps.covered(own_ids, partial_ok=self._options.partial)
        grid = self._options.grid
        scores = pointing.summarize_maps(maps.on_grid(ids, grid), other_maps.on_grid(ids, grid))
        return Section(details={"between_maps": scores}, notes=other_maps.notes(ids))

    def _baselines(self, ids: tuple[str, ...]) -> dict[str, pointing.PointingScores]:
        if ids not in self._baselines_by_ids:
            annotators = [self._human_maps[row_id] for row_id in ids]
            self._baselines_by_ids[ids] = pointing.baselines(annotators, self._options.seed)
        return self._baselines_by_ids[ids]
