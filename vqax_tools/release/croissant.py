"""croissant.json: the release described in MLCommons Croissant 1.0."""

from collections.abc import Iterable
from typing import Any, NamedTuple
from urllib.parse import quote

from vqax_tools.io.decoding import readable_json
from vqax_tools.release.card import title
from vqax_tools.release.columns import columns
from vqax_tools.release.manifest import Manifest, Part
from vqax_tools.schema import Column

_TERMS = (
    "citeAs column equivalentProperty extract field fileObject fileProperty fileSet format includes isLiveDataset "
    "jsonPath key md5 parentField path recordSet references regex repeated replace samplingRate separator source "
    "subField transform"
)
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
} | {term: f"cr:{term}" for term in _TERMS.split()}
_TYPES = {
    "string": "sc:Text",
    "int32": "sc:Integer",
    "int64": "sc:Integer",
    "float64": "sc:Float",
    "bool": "sc:Boolean",
    "image": "sc:ImageObject",
}
_PARQUET = "application/x-parquet"
_NOT_STATED = "not stated"


class _Table(NamedTuple):
    """What becomes one record set."""

    name: str
    part: Part
    files: dict[str, Any]
    """Its entry in the document's distribution."""
    kind_of_files: str
    """The key by which a field refers to that entry."""


def render_croissant(manifest: Manifest, files_url: str | None = None) -> bytes:
    """The same manifest always gives the same bytes.

    Args:
        manifest: The release's.
        files_url: For a publication, the address below which its files lie, ending in a slash. Loaders look for
            relative paths only on the disk, so a file that is loaded by URL must name each shard's URL.
    """
    tables = []
    for part in manifest.parts:
        tables += _published_tables(manifest, part, files_url) if files_url else [_local_table(part)]
    document = {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": title(manifest),
        "description": _description(manifest),
        **_credit(manifest, files_url),
        "distribution": [table.files for table in tables],
        "recordSet": [_record_set(manifest, table) for table in tables],
    }
    return readable_json(document)


def _description(manifest: Manifest) -> str:
    evidence = "explanations and masks" if manifest.has_masks else "explanations"
    stated = [] if manifest.generated else _distinct(info.description for info in manifest.datasets)
    return " ".join([f"Decisions about images, with {evidence}.", *stated, f"Content digest {manifest.digest}."])


def _credit(manifest: Manifest, files_url: str | None) -> dict[str, Any]:
    """Only what the datasets state. The creators of a real dataset neither made nor license a generated sample."""
    datasets = manifest.datasets
    real_datasets = [] if manifest.generated else datasets
    licenses = _distinct(info.license or _NOT_STATED for info in real_datasets)
    creators = _distinct(name for info in real_datasets for name in info.creators)
    urls = _distinct(info.url for info in datasets)
    dates = _distinct(info.published for info in datasets)
    citations = _distinct(info.citation for info in real_datasets)
    credit = {
        "license": licenses or [_NOT_STATED],
        "creator": [{"@type": "sc:Person", "name": name} for name in creators or [_NOT_STATED]],
        "url": urls[0] if urls else files_url or _NOT_STATED,
    }
    if dates:  # loaders refuse anything but a date here
        credit["datePublished"] = max(dates)
    if citations:
        credit["citeAs"] = "\n\n".join(citations)
    return credit


def _distinct(values: Iterable[str | None]) -> list[str]:
    return [value for value in dict.fromkeys(values) if value]


def _local_table(part: Part) -> _Table:
    name = f"{part.dataset}-{part.split}"
    files = {
        "@type": "cr:FileSet",
        "@id": f"{name}-files",
        "encodingFormat": _PARQUET,
        "includes": f"{part.name}-*.parquet",
    }
    return _Table(name, part, files, "fileSet")


def _published_tables(manifest: Manifest, part: Part, files_url: str) -> list[_Table]:
    """One for each shard, because mlcroissant cannot read several URLs as one record set."""
    tables = []
    for shard in part.shards:
        entry = manifest.files[shard.path]
        file = {
            "@type": "cr:FileObject",
            "@id": shard.path,
            "contentUrl": files_url + quote(shard.path),
            "contentSize": f"{entry.size} B",
            "encodingFormat": _PARQUET,
            "sha256": entry.sha256,
        }
        name = part.name if len(part.shards) == 1 else shard.path.removesuffix(".parquet")
        tables.append(_Table(name.replace("/", "-"), part, file, "fileObject"))
    return tables


def _record_set(manifest: Manifest, table: _Table) -> dict[str, Any]:
    all_columns = columns(manifest.info(table.part.dataset), table.part.embedded)
    fields = [_field(table, column) for column in all_columns]
    return {"@type": "cr:RecordSet", "@id": table.name, "name": table.name, "field": fields}


def _field(table: _Table, column: Column) -> dict[str, Any]:
    source = {table.kind_of_files: {"@id": table.files["@id"]}, "extract": {"column": column.name}}
    if column.kind == "image":
        source["transform"] = {"jsonPath": "bytes"}
    return {
        "@type": "cr:Field",
        "@id": f"{table.name}/{quote(column.name)}",  # an id may hold no spaces
        "description": column.meaning,
        "dataType": _TYPES[column.kind],
        "repeated": column.is_list,
        "source": source,
    }
