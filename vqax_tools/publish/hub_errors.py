"""Turning the many ways in which the Hub's client fails into a cause and a remedy."""

import json
import re
import traceback

from huggingface_hub import errors

_TRY_LATER = "The Hub has a fault. Run again later to resume."
_FREE_SPACE = "Free some space, or raise the quota."
_REMEDY_FOR_STATUS = {
    401: "Log in with `hf auth login`, or set HF_TOKEN.",
    402: _FREE_SPACE,
    403: "Use a token that has permission for this repository.",
    404: "Check the name, and that your token may see it.",
    412: "Someone else committed meanwhile. Run again.",
    413: _FREE_SPACE,
    429: "The Hub is limiting requests. Wait, then run again to resume.",
    507: _FREE_SPACE,
}
# Xet, the Hub's storage, has a client in Rust. Its errors are Python's plain types, with the status in their text.
_XET_STATUS = re.compile(r"HTTP status (?:client|server) error \((\d{3})")
_XET_FUNCTIONS = ("xet_get", "_upload_xet_files")
_LOCAL_FAULT = re.compile(r"No space left|File too large|Disk quota|Permission denied \(os error")


def explain(error: BaseException) -> str | None:
    """What happened and what to do, or None if the error and its causes have nothing to do with the Hub."""
    cause: BaseException | None = error
    while cause:
        explanation = _explain_one(cause)
        if explanation:
            return explanation
        cause = cause.__cause__
    return None


def _explain_one(error: BaseException) -> str | None:
    functions = [frame.name for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, errors.HfHubHTTPError):
        return _refusal(error.response.status_code, error.server_message or "")
    if isinstance(error, errors.HFValidationError | errors.LocalTokenNotFoundError):
        return str(error)
    if isinstance(error, json.JSONDecodeError):  # the client reads some answers before it looks at their status
        return f"the Hub answered with an error page. {_TRY_LATER}"
    if isinstance(error, ValueError) and "_validate_yaml" in functions:
        return f"the Hub refuses the card. {' '.join(str(error).split())} Correct the YAML of README.md."
    if any(name in functions for name in _XET_FUNCTIONS) and not error.__cause__:
        return _xet_failure(str(error))
    if isinstance(error, ConnectionError) or type(error).__module__.startswith(("httpx", "socksio")):
        return _unreachable(str(error) or type(error).__name__)
    return None


def _xet_failure(text: str) -> str:
    status = _XET_STATUS.search(text)
    if status:
        return _refusal(int(status[1]), "")
    local_fault = _LOCAL_FAULT.search(text)
    if local_fault:
        return f"a file cannot be written here ({local_fault[0]}). Check the free space and permissions, and run again."
    return _unreachable(re.sub(r"\?\S+", "", text))  # the query of a URL may hold a signature


def _refusal(status: int, message: str) -> str:
    message = " ".join(message.split()).rstrip(".")
    # The Hub's 429 speaks of a quota too, but of requests.
    is_full = status != 429 and any(words in message.lower() for words in ("quota", "storage limit"))
    if is_full:
        remedy = _FREE_SPACE
    else:
        remedy = _REMEDY_FOR_STATUS.get(status, _TRY_LATER if status >= 500 else "Run again to resume.")
    said = f" ({message})" if message else ""
    return f"the Hub answered {status}{said}. {remedy}"


def _unreachable(cause: str) -> str:
    return f"cannot reach the Hub: {cause.rstrip('.')}. Check the connection, and run again to resume."
