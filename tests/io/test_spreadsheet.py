import pytest

from vqax_tools.io.spreadsheet import would_be_changed

CHANGED = "1/2|3-4|10:30|1e5|1E+5|7 PM|Mar 3|3 march 2020|5%|$5|1,000|1.10|(5)|1 1/2|007|262284001000|TRUE|#N/A| =1|-3"


@pytest.mark.parametrize("text", CHANGED.split("|"))
def test_text_that_a_spreadsheet_would_change_is_guarded(text):
    assert would_be_changed(text)


@pytest.mark.parametrize("text", ["0", "262284001", "may", "2 dogs", "it is 10:30", "#1 fan", "true blue", ""])
def test_other_text_is_left_as_it_is(text):
    assert not would_be_changed(text)
