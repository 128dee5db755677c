"""Handing a split to pandas, `datasets` and torch's DataLoader."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import msgspec
import pyarrow as pa

from vqax_tools.io.atomic import replacing_file
from vqax_tools.io.files import cache_folder
from vqax_tools.schema import Row

if TYPE_CHECKING:
    import datasets
    import pandas


def to_pandas(batches: Iterable[pa.RecordBatch], schema: pa.Schema) -> "pandas.DataFrame":
    """Lists stay Python lists. pandas would make NumPy arrays of them, which cannot be compared or tested as usual."""
    table = pa.Table.from_batches(list(batches), schema)
    frame = table.to_pandas()
    for field in schema:
        if pa.types.is_list(field.type):
            frame[field.name] = table[field.name].to_pylist()
    return frame


def to_dataset(batches: Iterable[pa.RecordBatch], schema: pa.Schema, split: str, identity: str) -> "datasets.Dataset":
    """`identity` must differ whenever the rows do. It names their copy in the cache."""
    import datasets

    path = cache_folder("datasets") / f"{hashlib.sha256(identity.encode()).hexdigest()[:32]}.arrow"
    if not path.exists():
        with replacing_file(path) as scratch, pa.ipc.new_stream(scratch, schema) as writer:
            for batch in batches:
                writer.write_batch(batch)
    return datasets.Dataset.from_file(str(path), split=datasets.NamedSplit(split))


def collate(examples: Sequence[Mapping[str, Any] | Row]) -> dict[str, list[Any]]:
    """One list for each column."""
    records = [msgspec.structs.asdict(example) if isinstance(example, Row) else example for example in examples]
    return {name: [record[name] for record in records] for name in records[0]}
