"""`campaign collect`: save the raw work, review it, and write the results."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from vqax_annotation.agreement import agreement
from vqax_annotation.campaign import RESULTS, Campaign
from vqax_annotation.judgement import Judgement
from vqax_annotation.kinds.registry import kind_of
from vqax_annotation.labelstudio.history import History
from vqax_annotation.results_folder import REJECTED, REPORT, put_results, require_unchanged_results
from vqax_annotation.review import review
from vqax_annotation.tasks import TaskMatcher
from vqax_annotation.work import Review
from vqax_tools.errors import VqaxError
from vqax_tools.io.atomic import exclusive
from vqax_tools.io.decoding import printable, readable_json
from vqax_tools.io.files import PathLike, as_paths
from vqax_tools.io.spreadsheet import write_csv


class CollectReport(msgspec.Struct):
    """What `collect` found. It is also saved as results/report.json."""

    campaign: str
    """The folder."""
    items: int
    finished_items: int
    """Those that have as many accepted annotations as they need."""
    accepted: int
    """Annotations, surplus ones included."""
    rejected: dict[str, int]
    """Annotations by reason. results/rejected.csv lists them."""
    agreement: dict[str, float]
    """By measure. It is empty until an item has two accepted annotations."""
    judgement: Judgement | None
    """For a judge campaign that has a finished item."""
    requeued: int
    """How many items were reopened."""
    notes: list[str]
    """What else to know, such as how the server differs from the campaign's folder."""


class _Collected(NamedTuple):
    review: Review
    requeued: int
    notes: list[str]


def collect(
    folder: PathLike,
    *,
    exports: Sequence[PathLike] = (),
    offline: bool = False,
    requeue: bool = False,
    url: str | None = None,
    token: str | None = None,
) -> CollectReport:
    """Save and review a campaign's annotations. The folder is then a source for `build`.

    Args:
        folder: The campaign.
        exports: Files in Label Studio's JSON format, to read instead of the server.
        offline: Review only what is already saved, for instance after a change of rules.
        requeue: Reopen unfinished items by deleting their rejected annotations from the server, once they are saved.
        url: Your own server. By default the campaign's.
        token: For `url`. By default the variable LABEL_STUDIO_API_KEY.

    Returns:
        How much was accepted, why the rest was not, and how far annotators agree.

    Raises:
        VqaxError: The server or an export cannot be read, or someone has changed a file in results/.
    """
    campaign = Campaign(folder)
    reads_server = not (exports or offline)
    if requeue and not reads_server:
        raise VqaxError("--requeue needs the server. Leave out --export and --offline.")
    with exclusive(campaign.path):
        require_unchanged_results(campaign.path / RESULTS)
        if reads_server:
            collected = _from_server(campaign, url, token, requeue=requeue)
        else:
            collected = _from_files(campaign, as_paths(exports))
            if url:
                collected.notes.append("--url had no effect: --export and --offline contact no server.")
        report = _report(printable(str(folder)), collected)
        _write_results(collected.review, report)
    return report


def _from_files(campaign: Campaign, exports: Sequence[Path]) -> _Collected:
    history = History(campaign)
    matcher = TaskMatcher(campaign)
    for path in exports:
        history.add_file(path, matcher.is_ours)
    return _Collected(review(campaign, history), requeued=0, notes=[])


def _from_server(campaign: Campaign, url: str | None, token: str | None, *, requeue: bool) -> _Collected:
    # Label Studio's SDK is slow to import, and files can be read without it.
    from vqax_annotation.labelstudio.client import connect
    from vqax_annotation.synchronize import synchronize

    with connect(url or campaign.settings.server, token) as client:
        reviewed, notes = synchronize(campaign, client)
        reopened = set()
        if requeue:
            # The server then offers each task again, though not to those whose work on it stands.
            unfinished = campaign.items.keys() - reviewed.finished
            for work in reviewed.rejected:
                if work.on_server and work.token in unfinished:
                    client.delete_annotation(work.annotation.id)
                    reopened.add(work.token)
    return _Collected(reviewed, len(reopened), notes)


def _report(folder: str, collected: _Collected) -> CollectReport:
    reviewed = collected.review
    kind = kind_of(reviewed.campaign)
    reasons = Counter(work.rejection for work in reviewed.work if work.rejection)
    return CollectReport(
        campaign=folder,
        items=len(reviewed.campaign.items),
        finished_items=len(reviewed.finished),
        accepted=len(reviewed.work) - len(reviewed.rejected),
        rejected=dict(reasons.most_common()),
        agreement=agreement(reviewed),
        judgement=kind.judgement(reviewed) if kind.judgement else None,
        requeued=collected.requeued,
        notes=collected.notes,
    )


def _write_results(reviewed: Review, report: CollectReport) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        staging = Path(scratch)
        kind_of(reviewed.campaign).write_results(reviewed, staging)
        _write_rejections(reviewed, staging / REJECTED)
        (staging / REPORT).write_bytes(readable_json(report))
        put_results(staging, reviewed.campaign.path / RESULTS)


def _write_rejections(reviewed: Review, path: Path) -> None:
    table = []
    for work in reviewed.rejected:
        item = reviewed.campaign.items.get(work.token)
        row_id = item.row.id if item else ""
        text = work.value if isinstance(work.value, str) else ""
        table.append((row_id, reviewed.pseudonym(work), work.annotation.id, work.rejection, text))
    write_csv(path, ("id", "annotator", "annotation", "reason", "text"), table)
