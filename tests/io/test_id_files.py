from hypothesis import given
from hypothesis import strategies as st

from vqax_tools.io.files import is_inside
from vqax_tools.io.id_files import id_file_stem
from vqax_tools.schema import id_problem

ids = st.text(st.sampled_from("a.%/\\2F:é漢 #"), min_size=1, max_size=200).filter(lambda text: not id_problem(text))


@given(st.sets(ids, min_size=2))
def test_every_id_has_a_safe_file_name_of_its_own(row_ids):
    names = {id_file_stem(row_id) + ".npy" for row_id in row_ids}
    assert len(names) == len(row_ids)
    for name in names:
        assert is_inside(name) and not name.startswith(".")
        assert not set(name) & set("/\\:")
        assert len(name.encode()) <= 255
