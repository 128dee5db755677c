"""croissant.json: the release described in MLCommons Croissant 1.0."""

from typing import Any

from vqax_tools.io.decoding import readable_json
from vqax_tools.release.card import title
from vqax_tools.release.columns import columns
from vqax_tools.release.manifest import Manifest, Part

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


def render_croissant(manifest: Manifest) -> bytes:
    document = {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": title(manifest),
        "description": f"Decisions about images, with explanations and masks. Content digest {manifest.digest}.",
        "citeAs": "Park et al., Multimodal Explanations: Justifying Decisions and Pointing to the Evidence, CVPR 2018",
        "distribution": [_file_set(part) for part in manifest.parts],
        "recordSet": [_record_set(manifest, part) for part in manifest.parts],
    }
    return readable_json(document)


def _file_set(part: Part) -> dict[str, Any]:
    return {
        "@type": "cr:FileSet",
        "@id": f"{part.dataset}-{part.split}-files",
        "encodingFormat": "application/x-parquet",
        "includes": f"{part.name}-*.parquet",
    }


def _record_set(manifest: Manifest, part: Part) -> dict[str, Any]:
    name = f"{part.dataset}-{part.split}"
    fields = []
    for column in columns(manifest.info(part.dataset), part.embedded):
        source: dict[str, Any] = {"fileSet": {"@id": f"{name}-files"}, "extract": {"column": column.name}}
        if column.kind == "image":
            source["transform"] = {"jsonPath": "bytes"}
        field = {"@type": "cr:Field", "@id": f"{name}/{column.name}", "description": column.meaning}
        fields.append(field | {"dataType": _TYPES[column.kind], "repeated": column.is_list, "source": source})
    return {"@type": "cr:RecordSet", "@id": name, "name": name, "field": fields}
