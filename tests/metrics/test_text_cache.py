import pytest

from vqax_tools.errors import VqaxError
from vqax_tools.metrics.text_cache import TextCache


def test_values_outlast_the_object(tmp_path):
    values = {"a dog": b"first", "half a pair \ud83d": b"second"}
    TextCache(tmp_path / "cache").write(values)
    assert TextCache(tmp_path / "cache").read([*values, "a cat"]) == values


@pytest.mark.parametrize(
    "damage",
    [lambda data: data.replace(b"first", b"worst"), lambda data: data[:5000], lambda data: b"not a database" * 100],
)
def test_damage_is_never_read_as_a_value(tmp_path, damage):
    path = tmp_path / "cache"
    cache = TextCache(path)
    cache.write({"a dog": b"first"})
    path.write_bytes(damage(path.read_bytes()))
    assert cache.read(["a dog"]) == {}
    cache.write({"a dog": b"again"})
    assert cache.read(["a dog"]) == {"a dog": b"again"}


def test_a_cache_that_cannot_be_opened_is_named(tmp_path):
    with pytest.raises(VqaxError, match="set VQAX_CACHE"):
        TextCache(tmp_path).read(["a dog"])
