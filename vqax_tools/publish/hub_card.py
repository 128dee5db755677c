"""Keeping what people wrote in a repository's README.md on the Hub."""

import hashlib

from vqax_tools.errors import VqaxError
from vqax_tools.io.decoding import decode_text
from vqax_tools.publish.store import Published, RemoteFiles, Store
from vqax_tools.release.card_edits import CardEdits, with_edits
from vqax_tools.release.manifest import CARD


def with_text_from_the_hub(card: str, head: RemoteFiles, last_release: Published | None, store: Store) -> str:
    """The new `card`, with the edits that were made on the Hub to the one that we sent last.

    Args:
        card: The card that is to go out, with the edits of the release's own README.md.
        head: The repository's files as they are now.
        last_release: The release among those, if there is one.
        store: The repository.

    Raises:
        VqaxError: The README.md on the Hub has text that the new card lacks, and it cannot be told from ours.
    """
    content = head.read(CARD)
    if content is None:
        return card
    where = f"{CARD} of {store.address}"
    on_the_hub = decode_text(content, where)
    if _lines(on_the_hub) <= _lines(card):
        return card
    last_sent = _card_sent_with(last_release, content, store) if last_release else None
    if last_sent is None:
        raise VqaxError(
            f"{where} is not one that we wrote, and publishing would replace it. Copy its lines into the release's "
            f"{CARD}, where they are kept from then on, or delete it on the Hub."
        )
    # Text that is in both places, as after a `pull`, is taken from the release.
    in_both = _lines(card) - _lines(last_sent)
    edited = "".join(line + "\n" for line in on_the_hub.splitlines() if line.rstrip() not in in_both)
    if _lines(edited) == _lines(last_sent):
        return card
    return with_edits(card, CardEdits(where, last_sent, edited))


def _lines(text: str) -> set[str]:
    """All but the blank ones."""
    return {line.rstrip() for line in text.splitlines()} - {""}


def _card_sent_with(release: Published, card_now: bytes, store: Store) -> str | None:
    """The card as it left the publisher's machine."""
    recorded = release.record().edited_card or release.manifest.generated_card
    entry = release.manifest.files.get(CARD)
    if recorded or not entry:
        return recorded
    # Format version 1 kept only the card's digest. If it has been edited since, its tag still has it.
    if hashlib.sha256(card_now).hexdigest() == entry.sha256:
        return card_now.decode()
    for tag in store.tags():
        tagged = store.published(tag)
        content = tagged.files.read(CARD) if tagged else None
        if content and hashlib.sha256(content).hexdigest() == entry.sha256:
            return content.decode()
    return None
