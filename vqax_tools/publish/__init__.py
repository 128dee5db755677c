"""`publish`: send a validated release to the Hugging Face Hub or to S3."""

import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Literal

import msgspec

from vqax_tools.errors import VqaxError
from vqax_tools.io.files import PathLike, cache_folder
from vqax_tools.publish.package import pack
from vqax_tools.publish.store import open_store, parse_target, tag_taken
from vqax_tools.release.manifest import VALIDATION
from vqax_tools.release.read import Release, open_release
from vqax_tools.release.validation import Validation, current_validation


class PublishReport(msgspec.Struct):
    target: str
    tag: str
    outcome: Literal["published", "unchanged", "dry run"]
    digest: str
    visibility: Literal["private", "public"]
    photos_included: bool
    validated: bool
    files: dict[str, int]
    """Sizes in bytes."""
    image_licenses: dict[str, int]
    notes: list[str] = []


def publish(
    release: Release | PathLike,
    target: str,
    tag: str,
    *,
    public: bool = False,
    include_photos: bool = False,
    unvalidated: bool = False,
    dry_run: bool = False,
    validator: Callable[[Release], Validation] | None = None,
) -> PublishReport:
    """Publish to `hf://ORG/NAME` or `s3://BUCKET/PREFIX`. A `public` release has no photos unless `include_photos`.

    `validator`, normally `vqax_baselines.validation.validate`, is run if the release has no current report.
    A dry run neither validates nor contacts the target.
    """
    release, repo = open_release(release), parse_target(target, tag)
    release.verify(release.manifest.shard_paths)
    report = current_validation(release)
    if not (report or unvalidated or dry_run):
        if not validator:
            raise VqaxError(
                f"{release.path} has no validation report for its content. Validate it, or pass validator=validate."
            )
        report = validator(release)
    validated = bool(report and report.verdict == "pass")
    if report and not validated and not unvalidated:
        raise VqaxError(
            f"The validation of {release.path} was: {' '.join([report.verdict, *report.causes])}. See its report. "
            "To publish all the same, with a card that says so, add --unvalidated."
        )
    publication = {"target": target, "repo": repo, "tag": tag, "validation": report if validated else None}
    with tempfile.TemporaryDirectory(dir=cache_folder("scratch")) as scratch:
        package = pack(release, Path(scratch), publication, strip_photos=public and not include_photos)
        result = PublishReport(
            target=target,
            tag=tag,
            outcome="dry run",
            digest=package.manifest.digest,
            visibility="public" if public else "private",
            photos_included=package.has_pixels,
            validated=validated,
            files={path: file.stat().st_size for path, file in package.files.items()},
            image_licenses=dict(sum((Counter(part.image_licenses) for part in release.parts()), Counter[str]())),
        )
        if not dry_run:
            with open_store(target, tag) as store:
                if (there := store.manifest()) and there.digest != result.digest:
                    raise tag_taken(target, tag)
                if store.admit(public=public) != public:
                    result.visibility = "private"
                    result.notes.append(f"Strangers cannot read {target} until you open it in the bucket's policy.")
                if there:
                    result.validated = store.download(VALIDATION, Path(scratch, "published.json"))
                else:
                    if package.has_pixels:  # once they are in its history, a repository can no longer be opened
                        store.reveal()
                    store.upload(package)
                store.reveal()
                result.outcome = "unchanged" if there else "published"
    return result
