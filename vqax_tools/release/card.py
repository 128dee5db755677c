"""The dataset card: YAML that `datasets` loads from, and prose for people."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import jinja2
import yaml

from vqax_tools.layout import escape_markdown
from vqax_tools.release.columns import card_features, columns
from vqax_tools.release.manifest import Manifest, Part


class Config(NamedTuple):
    name: str
    parts: list[Part]
    pointing: bool

    @property
    def embedded(self) -> bool:
        return self.parts[0].embedded

    def pattern(self, part: Part) -> str:
        return f"{part.name}-{'pointing-' if self.pointing else ''}*.parquet"

    def size(self, part: Part, manifest: Manifest) -> int:
        return sum(manifest.files[shard.path].size for shard in part.shards if shard.pointing or not self.pointing)

    def rows(self, part: Part) -> int:
        return part.counts.rows_with_masks if self.pointing else part.counts.rows


def configs(manifest: Manifest) -> list[Config]:
    found = []
    for dataset in dict.fromkeys(part.dataset for part in manifest.parts):
        parts = [part for part in manifest.parts if part.dataset == dataset]
        found.append(Config(dataset, parts, pointing=False))
        if masked := [part for part in parts if part.counts.masks]:
            found.append(Config(f"{dataset}-pointing", masked, pointing=True))
    return found


def title(manifest: Manifest) -> str:
    names = " and ".join(dict.fromkeys(part.dataset.upper() for part in manifest.parts))
    return f"Generated sample in the format of {names}" if manifest.generated else names


def render_card(manifest: Manifest, publication: Mapping[str, Any] | None = None) -> str:
    """`publication` holds what only `publish` knows: the `target`, the `tag` and the `validation` report."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("vqax_tools", "data"),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters.update(text=escape_markdown, number="{:,}".format)
    return environment.get_template("card.md.jinja").render(
        header=yaml.safe_dump(_header(manifest), sort_keys=False, width=200),
        title=title(manifest),
        manifest=manifest,
        datasets={part.dataset for part in manifest.parts},
        configs=configs(manifest),
        columns=columns(any(part.embedded for part in manifest.parts)),
        sources=sorted({source for part in manifest.parts for source in part.sources}),
        publication=publication,
    )


def _header(manifest: Manifest) -> dict[str, Any]:
    listed, described = [], []
    for config in configs(manifest):
        listed.append(
            {
                "config_name": config.name,
                # `datasets` keys its cache on this YAML: without the digest, a rebuild would load stale rows.
                "description": f"Content digest {manifest.digest}",
                "data_files": [{"split": part.split, "path": config.pattern(part)} for part in config.parts],
            }
        )
        described.append(
            {
                "config_name": config.name,
                "features": card_features(config.embedded),
                "splits": [
                    {"name": part.split, "num_bytes": config.size(part, manifest), "num_examples": config.rows(part)}
                    for part in config.parts
                ],
            }
        )
    listed[0]["default"] = True  # type: ignore[assignment]
    return {
        "pretty_name": title(manifest),
        "language": ["en"],
        "task_categories": ["visual-question-answering", "image-to-text"],
        "tags": ["explanations", "vqax-tools", *(["synthetic"] if manifest.generated else [])],
        "configs": listed,
        "dataset_info": described,
    }
