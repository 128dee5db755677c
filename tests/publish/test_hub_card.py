"""Text that people write in README.md on the Hub."""

import pytest

from tests.publish.releases import NAME, REPO, VERSION_1, add_to_card, plant
from vqax_tools.errors import VqaxError
from vqax_tools.publish import publish
from vqax_tools.pull import pull
from vqax_tools.release.check import check

pytestmark = pytest.mark.slow


def card(hub):
    return hub.files(NAME)["README.md"].decode()


def write_on_the_hub(hub, text, before="## Loading"):
    hub.edit(NAME, {"README.md": card(hub).replace(before, f"{text}\n\n{before}", 1).encode()})


def test_a_readme_that_is_not_ours_stops_the_command_until_it_is_copied(first, hub):
    hub.edit(NAME, {"README.md": b"# Our lab's page\n\nWelcome.\n"})
    with pytest.raises(VqaxError, match="not one that we wrote"):
        publish(first, REPO, "v1")
    assert hub.uploaded == []
    add_to_card(first.path, "# Our lab's page\nWelcome.")
    publish(first, REPO, "v1")
    assert "Welcome." in card(hub)


def test_edits_on_the_hub_last_while_the_releases_own_can_be_withdrawn(first, second, hub, tmp_path):
    add_to_card(first.path, "Written at home.")
    publish(first, REPO, "v1")
    write_on_the_hub(hub, "Written on the Hub.", before="## Columns")
    assert "on the Hub were kept" in publish(first, REPO, "v2").notes[0]
    assert card(hub).count("Written at home.") == card(hub).count("Written on the Hub.") == 1
    assert publish(first, REPO, "v2").notes == []

    publish(second, REPO, "v3")
    assert "Written on the Hub." in card(hub)
    assert "Written at home." not in card(hub)
    pull(REPO, "v3", tmp_path / "pulled")
    assert check(tmp_path / "pulled").ok


def test_text_in_both_places_appears_once(first, hub, tmp_path):
    publish(first, REPO, "v1")
    write_on_the_hub(hub, "The first note.")
    publish(first, REPO, "v2")
    pull(REPO, "v2", tmp_path / "pulled")
    write_on_the_hub(hub, "The second note.")
    for tag in ("v3", "v4"):
        publish(tmp_path / "pulled", REPO, tag)
        assert card(hub).count("The first note.") == card(hub).count("The second note.") == 1


@pytest.mark.parametrize("is_edited", [False, True])
def test_the_card_of_a_version_1_publication_is_known_as_ours(request, first, hub, is_edited):
    plant(request, REPO, "v1", VERSION_1)
    hub.edit(NAME, {"validation.md": None})
    if is_edited:
        write_on_the_hub(hub, "One note.")
        write_on_the_hub(hub, "Another note.", before="## Columns")
    publish(first, REPO, "v2")
    assert card(hub).count("One note.") == card(hub).count("Another note.") == is_edited
    assert card(hub).count("Built with vqax-tools") == 1


def test_edits_that_would_change_the_rows_stop_the_command(first, second, hub):
    publish(first, REPO, "v1")
    hub.edit(NAME, {"README.md": card(hub).replace("vqa-x/train-*", "other/*").encode()})
    with pytest.raises(VqaxError, match=r"README\.md of hf://lab/data has edits to its YAML"):
        publish(second, REPO, "v2")
