"""Talking to a Label Studio server, with either kind of token."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import Any, Generic, NamedTuple, TypeVar

import httpx
import msgspec
from label_studio_sdk import LabelStudio
from label_studio_sdk.core.api_error import ApiError

from vqax_annotation.server import read_access, server_home
from vqax_tools.errors import VqaxError
from vqax_tools.io.decoding import decode_typed

T = TypeVar("T")
_PAGE = 10_000


class Project(msgspec.Struct):
    id: int
    created_at: datetime
    description: str | None = None

    @property
    def annotators(self) -> int:
        return int(re.findall(r"\[vqax \w+ x(\d+)\]", self.description or "")[-1])


class Totals(NamedTuple):
    tasks: int
    annotations: int
    """Not counting skips."""
    time: datetime
    """By the server's clock."""


class _Projects(msgspec.Struct):
    results: list[Project]
    next: str | None = None


class _Tasks(msgspec.Struct, Generic[T]):
    total: int
    total_annotations: int
    tasks: list[T]


class _User(msgspec.Struct):
    id: int
    email: str = ""


class Client:
    """Bulk transfers use only the SDK's authentication: its models take longer to build than the server to answer."""

    def __init__(self, url: str, token: str, http: httpx.Client) -> None:
        self.url, self._http = url, http
        # No retries: an import that timed out may still have happened.
        self.sdk: Any = LabelStudio(base_url=url, api_key=token, httpx_client=http, timeout=600, max_retries=0)

    def get(self, path: str, **parameters: Any) -> httpx.Response:
        return self._request("GET", path, params=parameters or None)

    def _request(self, method: str, path: str, **options: Any) -> httpx.Response:
        response = self._http.request(method, self.url + path, headers=self.sdk.get_auth_headers(), **options)
        if response.is_error:
            raise ApiError(status_code=response.status_code, body=response.text)
        return response

    def _read(self, shape: type[T], path: str, **parameters: Any) -> T:
        return decode_typed(self.get(path, **parameters).content, shape, f"The answer of {self.url}{path}")

    def projects(self, campaign_id: str) -> list[Project]:
        """The campaign's projects, oldest first. Their descriptions tell which they are."""
        found, page = list[Project](), 0
        while True:
            options = {"page": (page := page + 1), "page_size": 100, "include": ",".join(Project.__struct_fields__)}
            listed = self._read(_Projects, "/api/projects/", **options)
            found += [p for p in listed.results if re.search(rf"\[vqax {campaign_id} x\d+\]", p.description or "")]
            if not listed.next:
                return sorted(found, key=lambda project: project.id)

    def totals(self, project: int) -> Totals:
        response = self.get("/api/tasks/", project=project, page_size=1, include="id")
        listed = decode_typed(response.content, _Tasks[msgspec.Raw], f"The answer of {self.url}")
        return Totals(listed.total, listed.total_annotations, parsedate_to_datetime(response.headers["Date"]))

    def tasks(self, project: int, shape: type[T], since: datetime | None = None) -> list[T]:
        """Every task, or those changed `since`, with only the fields of `shape`, which is many times faster."""
        changed = {"filter": "filter:tasks:updated_at", "operator": "greater", "type": "Datetime"}
        filters = [changed | {"value": f"{since:%Y-%m-%dT%H:%M:%S.%fZ}"}] if since else []
        query = msgspec.json.encode({"filters": {"conjunction": "and", "items": filters}}).decode()
        include = ",".join(shape.__struct_fields__)  # type: ignore[attr-defined]
        found: list[T] = []
        for page in range(1, 1 << 20):
            options = {"project": project, "page": page, "page_size": _PAGE, "include": include, "resolve_uri": "false"}
            listed = self._read(_Tasks[shape], "/api/tasks/", query=query, **options)  # type: ignore[valid-type]
            found += listed.tasks
            if len(found) >= listed.total or not listed.tasks:  # the page after the last is a 404
                break
        return found

    def import_tasks(self, project: int, tasks: list[dict[str, str]]) -> None:
        self._request("POST", f"/api/projects/{project}/import", json=[{"data": data} for data in tasks])

    def delete_annotation(self, annotation: int) -> None:
        try:
            self.sdk.annotations.delete(annotation)
        except ApiError as error:
            if error.status_code != httpx.codes.NOT_FOUND:
                raise

    def export(self, project: int, task_ids: Sequence[int]) -> bytes:
        parameters = {"exportType": "JSON", "download_all_tasks": "true", "ids[]": list(task_ids)}
        return self.get(f"/api/projects/{project}/export", **parameters).content

    def emails(self) -> dict[int, str]:
        return {user.id: user.email for user in self._read(list[_User], "/api/users/")}


def project_marker(campaign_id: str, annotators: int) -> str:
    return f"[vqax {campaign_id} x{annotators}]"


def reason_of(error: ApiError) -> str:
    fields = error.body if isinstance(error.body, dict) else {}
    return str(fields.get("validation_errors") or fields.get("detail") or error.body)[:600]


@contextmanager
def connect(url: str | None, token: str | None) -> Iterator[Client]:
    """A client whose failures inside the block come out as `VqaxError`. By default, of what `campaign serve` runs."""
    local = read_access(server_home())
    url = (url or os.environ.get("LABEL_STUDIO_URL") or (local.url if local else "")).rstrip("/")
    if not url:
        raise VqaxError("There is no server. Start one with `vqax-tools campaign serve`, or give --url.")
    own_token = local.token if local and local.url == url else None  # never sent to any other address
    if not (token := token or own_token or os.environ.get("LABEL_STUDIO_API_KEY")):
        moved = f" If you mean the server of `campaign serve`, add --url {local.url}." if local else ""
        raise VqaxError(f"There is no token for {url}. Set LABEL_STUDIO_API_KEY to one from its Account page.{moved}")
    try:
        with httpx.Client(timeout=600, trust_env=not own_token) as http:
            yield Client(url, token.strip(), http)
    except ApiError as error:
        if error.status_code in (401, 403):
            raise VqaxError(f"{url} refuses the token. Set LABEL_STUDIO_API_KEY to a current one.") from None
        raise VqaxError(f"{url} answered {error.status_code}: {reason_of(error)}") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise VqaxError(f"Cannot reach {url}: {error}. Start the server, or give --url, and run again.") from None
