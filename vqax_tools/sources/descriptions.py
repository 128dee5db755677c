"""Descriptions: a table of image and sentence."""

from collections import defaultdict
from collections.abc import Collection

from vqax_tools.errors import VqaxError
from vqax_tools.images import image_key
from vqax_tools.schema import Row
from vqax_tools.sources.discover import Sources
from vqax_tools.tables import IdMatcher, cell_text, clean_id, read_table

_COLUMNS = {
    "image": ("image", "image_id", "image_file", "image_name", "file_name", "file", "iid"),
    "sentence": ("sentence", "description", "caption", "text"),
}


class Descriptions:
    """All description tables among the sources."""

    def __init__(self, sources: Sources) -> None:
        self._records: list[tuple[str, str, str, str]] = []
        self._matched: set[str] = set()
        for role in sources.roles("descriptions/"):
            for where, values in read_table(*sources.read(role), _COLUMNS, required=_COLUMNS):
                if not (sentence := cell_text(values["sentence"], where, "the sentence").strip()):
                    raise VqaxError(f"{where}: the sentence is empty. Fill it in or remove the row.")
                self._records.append((role, where, image_key(clean_id(values["image"], where)), sentence))

    def add_to(self, rows: Collection[Row]) -> set[str]:
        """Give `rows` their descriptions, and return the roles of the tables that had any."""
        if not self._records:
            return set()
        matcher = IdMatcher({image_key(row.image_file) for row in rows})
        found, roles = defaultdict(list), set()
        for role, where, typed, sentence in self._records:
            if key := matcher.find(typed):
                found[key].append(sentence)
                roles.add(role)
                self._matched.add(where)
        for row in rows:
            new = [text for text in found.get(image_key(row.image_file), ()) if text not in row.descriptions]
            row.descriptions = row.descriptions + new
        return roles

    def unused(self) -> list[str]:
        return [where for _, where, _, _ in self._records if where not in self._matched]
