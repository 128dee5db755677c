"""The dataset card as we generate it: YAML that `datasets` loads from, and prose for people."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, NamedTuple

import jinja2
import yaml

from vqax_tools.io.text_tables import escape_markdown
from vqax_tools.release.columns import card_features, columns
from vqax_tools.release.manifest import Manifest, Part, SourceEntry
from vqax_tools.schema import Column, DatasetInfo

# The Hub refuses a card whose `license` is not one of its identifiers. The prose states any other licence.
_HUB_LICENSES = re.compile(
    r"cc0-1\.0|cc-by(-sa|-nc|-nc-sa|-nc-nd)?-[34]\.0|cc-by(-nc|-nc-sa)?-2\.0|cc-by-nd-4\.0|apache-2\.0|mit|mpl-2\.0"
    r"|bsd(-[23]-clause)?|gpl-[23]\.0|agpl-3\.0|lgpl-(2\.1|3\.0)|odbl|odc-by|pddl|unlicense|cdla-permissive-[12]\.0"
)


class Config(NamedTuple):
    """What `load_dataset` calls a config: all rows of a dataset, or only those with masks."""

    name: str
    info: DatasetInfo
    parts: list[Part]
    pointing: bool

    @property
    def columns(self) -> list[Column]:
        return columns(self.info, self.parts[0].embedded)


def configs(manifest: Manifest) -> list[Config]:
    found = []
    for info in manifest.datasets:
        parts = [part for part in manifest.parts if part.dataset == info.name]
        found.append(Config(info.name, info, parts, pointing=False))
        with_masks = [part for part in parts if part.counts.masks]
        if with_masks:
            found.append(Config(f"{info.name}-pointing", info, with_masks, pointing=True))
    return found


def title(manifest: Manifest) -> str:
    titles = " and ".join(info.title for info in manifest.datasets)
    return f"Generated sample in the format of {titles}" if manifest.generated else titles


def common_license(manifest: Manifest) -> str | None:
    """The licence of the whole release, if all its datasets state the same."""
    licenses = {info.license for info in manifest.datasets}
    return licenses.pop() if len(licenses) == 1 and not manifest.generated else None


def render_card(manifest: Manifest, publication: Mapping[str, Any] | None = None) -> str:
    """`publication` holds what only `publish` knows: the `target`, `repo`, `tag`, `validation` report and `notes`."""
    sources = sorted({source for part in manifest.parts for source in part.sources})
    all_columns = {column.name: column for config in configs(manifest) for column in config.columns}
    linked = [manifest.info(part.dataset) for part in manifest.parts if not part.embedded]
    return _template().render(
        header=yaml.safe_dump(_header(manifest), sort_keys=False, width=200, allow_unicode=True),
        title=title(manifest),
        manifest=manifest,
        configs=configs(manifest),
        linked_datasets=[info for info in linked if not info.is_pool],
        columns=all_columns.values(),
        sources=sources,
        terms=_distinct(term for info in manifest.datasets for term in info.terms),
        citations=_distinct(info.citation for info in manifest.datasets if info.citation),
        credits=_credits(manifest, sources),
        publication=publication,
    )


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("vqax_tools", "data"),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters.update(text=escape_markdown, number="{:,}".format, fenced=_fenced)
    return environment.get_template("card.md.jinja")


def _distinct(sentences: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(sentences))


def _fenced(text: str) -> str:
    """A block of code whose fence is longer than any that the text itself has."""
    fence = "```"
    while fence in text:
        fence += "`"
    language = "bibtex" if text.lstrip().startswith("@") else "text"
    return f"{fence}{language}\n{text.strip()}\n{fence}"


def _credits(manifest: Manifest, sources: list[SourceEntry]) -> list[str]:
    credits = [sentence for info in manifest.datasets for sentence in info.builds_on]
    for info in manifest.datasets:
        for prefix, sentence in info.source_credits.items():
            if any(source.name.lower().startswith(prefix) for source in sources):
                credits.append(sentence)
    return _distinct(credits)


def _header(manifest: Manifest) -> dict[str, Any]:
    header: dict[str, Any] = {"pretty_name": title(manifest)}
    languages = _distinct(info.language for info in manifest.datasets if info.language)
    if languages:
        header["language"] = languages
    license = common_license(manifest)
    if license:
        header["license"] = license if _HUB_LICENSES.fullmatch(license) else "other"
    header["task_categories"] = ["visual-question-answering", "image-to-text"]
    header["tags"] = ["explanations", "vqax-tools"]
    if manifest.generated:
        header["tags"].append("synthetic")
    header["configs"] = [_files_entry(config, manifest) for config in configs(manifest)]
    header["configs"][0]["default"] = True
    header["dataset_info"] = [_info_entry(config, manifest) for config in configs(manifest)]
    return header


def _files_entry(config: Config, manifest: Manifest) -> dict[str, Any]:
    ending = "pointing-*.parquet" if config.pointing else "*.parquet"
    return {
        "config_name": config.name,
        # `datasets` keys its cache on this YAML: without the digest, a rebuild would load stale rows.
        "description": f"Content digest {manifest.digest}",
        "data_files": [{"split": part.split, "path": f"{part.name}-{ending}"} for part in config.parts],
    }


def _info_entry(config: Config, manifest: Manifest) -> dict[str, Any]:
    splits = []
    for part in config.parts:
        shards = [shard for shard in part.shards if shard.pointing or not config.pointing]
        size = sum(manifest.files[shard.path].size for shard in shards)
        splits.append({"name": part.split, "num_bytes": size, "num_examples": sum(shard.rows for shard in shards)})
    return {"config_name": config.name, "features": card_features(config.columns), "splits": splits}
