"""Writing validation.json and validation.md into a release. They replace only what `validate` wrote."""

from pathlib import Path

from vqax_baselines.validation.report import render_validation
from vqax_tools.errors import VqaxError
from vqax_tools.io.atomic import replacing_file, write_file
from vqax_tools.io.outputs import require_own_file, write_own_file
from vqax_tools.io.permissions import require_writable
from vqax_tools.release.manifest import VALIDATION, VALIDATION_REPORT
from vqax_tools.release.read import Release
from vqax_tools.release.validation import Validation, encode_validation, is_validation, read_validation

_JOB_NAME = "validate"
_REMEDY = "To get the verdict without saving it, add --no-save."


def can_save(release: Release) -> bool:
    """Whether `validate` could save its report there. A caller that needs only the verdict passes this as `save`."""
    try:
        require_savable(release)
    except (VqaxError, OSError):
        return False
    return True


def require_savable(release: Release) -> None:
    """Refuse a release that is read-only or was rebuilt, or in which someone's own file has a report's name."""
    problem = _problem(release)
    if problem:
        raise VqaxError(f"{problem} {_REMEDY}")


def save_validation(release: Release, report: Validation) -> str | None:
    """Save the report, or return why that failed. It does not raise, so that the verdict is never lost."""
    try:
        problem = _problem(release)  # again, since minutes have passed
        if problem:
            return problem
        markdown = render_validation(report, "markdown") + "\n"
        with replacing_file(release.path / VALIDATION_REPORT) as scratch:  # the old one may have no stamp
            write_own_file(scratch, markdown.encode(), _JOB_NAME)
        write_file(release.path / VALIDATION, encode_validation(report))
    except VqaxError as error:
        return str(error)
    except OSError as error:
        return f"{release.path}: {error.strerror or error}. Check its permissions and the free space, and run again."
    return None


def _problem(release: Release) -> str | None:
    if not _still_holds(release):
        return (
            f"{release.path} was rebuilt or removed since it was opened, so a report on version {release.digest[:12]} "
            "does not belong there. Validate it again."
        )
    json_path = release.path / VALIDATION
    markdown_path = release.path / VALIDATION_REPORT
    try:
        for path in (release.path, json_path, markdown_path):
            require_writable(path)
    except VqaxError as error:
        return str(error)

    if json_path.exists() and not _is_our_json(json_path):
        return _left_alone(json_path)
    if markdown_path.exists() and not _is_our_markdown(markdown_path, json_path):
        return _left_alone(markdown_path)
    return None


def _left_alone(path: Path) -> str:
    return f"{path} is not as `validate` wrote it, so it is left alone. Rename it, or move it out of the release."


def _still_holds(release: Release) -> bool:
    """Whether the folder has the same rows. Its manifest may differ all the same, as after a change to the card."""
    if release.is_current():
        return True
    try:
        with Release(release.path) as latest:
            return latest.digest == release.digest
    except VqaxError:
        return False


def _is_our_json(path: Path) -> bool:
    if not path.is_file() or not is_validation(path.read_bytes()):
        return False
    read_validation(path)  # this refuses one that is damaged, or that a later version wrote
    return True


def _is_our_markdown(path: Path, json_path: Path) -> bool:
    try:
        require_own_file(path, _JOB_NAME)
    except VqaxError:
        # Releases of format version 1 hold reports without a stamp. Those say just what their validation.json does.
        if not path.is_file() or not json_path.exists():
            return False
        expected = render_validation(read_validation(json_path), "markdown")
        return _without_markup(path.read_text("utf-8", errors="replace")) == _without_markup(expected)
    return True


def _without_markup(text: str) -> str:
    return "".join(character for character in text if character.isalnum())
