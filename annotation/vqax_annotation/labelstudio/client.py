"""Talking to a Label Studio server, with a legacy or a personal access token."""

import itertools
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import Any, Generic, NamedTuple, TypeVar

import httpx
import msgspec
from label_studio_sdk import LabelStudio
from label_studio_sdk.core.api_error import ApiError

from vqax_annotation.labelstudio.exports import User
from vqax_annotation.labelstudio.home import Access, read_access, server_home
from vqax_tools.errors import VqaxError
from vqax_tools.io.decoding import decode_typed
from vqax_tools.io.proxies import tidy_proxy_settings

T = TypeVar("T")
TaskShape = TypeVar("TaskShape", bound=msgspec.Struct)

_TASKS_PER_PAGE = 10_000
_PROJECTS_PER_PAGE = 100
_TIMEOUT_SECONDS = 600
_MAX_REASON_LENGTH = 600


def project_marker(campaign_id: str, annotators: int) -> str:
    """What a project's description holds, so that it can be found again whatever people call it.

    >>> project_marker("177a4d02e423", 3)
    '[vqax 177a4d02e423 x3]'
    """
    return f"[vqax {campaign_id} x{annotators}]"


class Project(msgspec.Struct):
    id: int
    created_at: datetime
    description: str | None = None

    def belongs_to(self, campaign_id: str) -> bool:
        return bool(re.search(rf"\[vqax {campaign_id} x\d+\]", self.description or ""))

    @property
    def annotators(self) -> int:
        """The number in its `project_marker`."""
        numbers = re.findall(r"\[vqax \w+ x(\d+)\]", self.description or "")
        return int(numbers[-1])


class Totals(NamedTuple):
    """How much a project holds."""

    tasks: int
    annotations: int
    """Not counting skips."""
    time: datetime
    """When they were counted, by the server's clock."""


class _ProjectPage(msgspec.Struct):
    results: list[Project]
    next: str | None = None


class _TaskPage(msgspec.Struct, Generic[T]):
    total: int
    total_annotations: int
    tasks: list[T]


class Client:
    """Bulk transfers use only the SDK's authentication: its models take longer to build than the server to answer."""

    def __init__(self, url: str, token: str, http: httpx.Client) -> None:
        self.url = url
        self._http = http
        # No retries: an import that timed out may still have happened.
        self.sdk: Any = LabelStudio(
            base_url=url, api_key=token, httpx_client=http, timeout=_TIMEOUT_SECONDS, max_retries=0
        )

    def get(self, path: str, **parameters: Any) -> httpx.Response:
        return self._request("GET", path, params=parameters or None)  # {} would drop a query that `path` has

    def projects(self, campaign_id: str) -> list[Project]:
        """The campaign's projects, oldest first."""
        fields = ",".join(Project.__struct_fields__)
        projects: list[Project] = []
        for number in itertools.count(1):
            page = self._read(_ProjectPage, "/api/projects/", page=number, page_size=_PROJECTS_PER_PAGE, include=fields)
            projects += [project for project in page.results if project.belongs_to(campaign_id)]
            if not page.next:
                break
        return sorted(projects, key=lambda project: project.id)

    def totals(self, project: int) -> Totals:
        response = self.get("/api/tasks/", project=project, page_size=1, include="id")
        page = decode_typed(response.content, _TaskPage[msgspec.Raw], f"The answer of {self.url}")
        return Totals(page.total, page.total_annotations, parsedate_to_datetime(response.headers["Date"]))

    def tasks(self, project: int, shape: type[TaskShape], since: datetime | None = None) -> list[TaskShape]:
        """Every task, or those changed `since`. Asking for only the fields of `shape` is many times faster."""
        parameters = {
            "project": project,
            "query": _changed_since_query(since),
            "include": ",".join(shape.__struct_fields__),
            "page_size": _TASKS_PER_PAGE,
            "resolve_uri": "false",
        }
        tasks: list[TaskShape] = []
        for number in itertools.count(1):
            page = self._read(_TaskPage[shape], "/api/tasks/", page=number, **parameters)  # type: ignore[valid-type]
            tasks += page.tasks
            if len(tasks) >= page.total or not page.tasks:  # the page after the last is a 404
                break
        return tasks

    def import_tasks(self, project: int, tasks: list[dict[str, str]]) -> None:
        self._request("POST", f"/api/projects/{project}/import", json=[{"data": data} for data in tasks])

    def delete_tasks(self, project: int, task_ids: list[int]) -> None:
        selected = {"all": False, "included": task_ids}
        self.sdk.actions.create(id="delete_tasks", project=project, selected_items=selected)

    def delete_annotation(self, annotation: int) -> None:
        """One that is already gone is no error."""
        try:
            self.sdk.annotations.delete(annotation)
        except ApiError as error:
            if error.status_code != HTTPStatus.NOT_FOUND:
                raise

    def export(self, project: int, task_ids: Sequence[int]) -> bytes:
        """These tasks with their annotations, as JSON. With no ids, all tasks."""
        parameters = {"exportType": "JSON", "download_all_tasks": "true", "ids[]": list(task_ids)}
        return self.get(f"/api/projects/{project}/export", **parameters).content

    def emails(self) -> dict[int, str]:
        """By user id."""
        return {user.id: user.email or "" for user in self._read(list[User], "/api/users/")}

    def _request(self, method: str, path: str, **options: Any) -> httpx.Response:
        response = self._http.request(method, self.url + path, headers=self.sdk.get_auth_headers(), **options)
        if response.is_error:
            raise ApiError(status_code=response.status_code, body=response.text)
        return response

    def _read(self, shape: type[T], path: str, **parameters: Any) -> T:
        return decode_typed(self.get(path, **parameters).content, shape, f"The answer of {self.url}{path}")


def _changed_since_query(since: datetime | None) -> str:
    """In the filter language of Label Studio's data manager."""
    filters = []
    if since:
        value = f"{since:%Y-%m-%dT%H:%M:%S.%fZ}"
        filters.append({"filter": "filter:tasks:updated_at", "operator": "greater", "type": "Datetime", "value": value})
    return msgspec.json.encode({"filters": {"conjunction": "and", "items": filters}}).decode()


def reason_of(error: ApiError) -> str:
    """The server's own words for a failure."""
    fields = error.body if isinstance(error.body, dict) else {}
    reason = fields.get("validation_errors") or fields.get("detail") or error.body
    return str(reason)[:_MAX_REASON_LENGTH]


@contextmanager
def connect(url: str | None, token: str | None) -> Iterator[Client]:
    """A client whose failures inside the block come out as `VqaxError`.

    Args:
        url: By default the variable LABEL_STUDIO_URL, or else the server that `campaign serve` runs.
        token: By default the owner's for that server, and the variable LABEL_STUDIO_API_KEY for any other.
    """
    local = read_access(server_home())
    url = _choose_url(url, local)
    token = _choose_token(token, url, local)
    is_local = local is not None and local.url == url
    may_use_proxy = not is_local
    if may_use_proxy:
        tidy_proxy_settings()
    try:
        with httpx.Client(timeout=_TIMEOUT_SECONDS, trust_env=may_use_proxy) as http:
            yield Client(url, token, http)
    except ApiError as error:
        if error.status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            raise VqaxError(f"{url} refuses the token. Set LABEL_STUDIO_API_KEY to a current one.") from None
        raise VqaxError(f"{url} answered {error.status_code}: {reason_of(error)}") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise VqaxError(f"Cannot reach {url}: {error}. Start the server, or give --url, and run again.") from None


def _choose_url(url: str | None, local: Access | None) -> str:
    url = url or os.environ.get("LABEL_STUDIO_URL")
    if not url and local:
        url = local.url
    if not url:
        raise VqaxError("There is no server. Start one with `vqax-tools campaign serve`, or give --url.")
    return url.rstrip("/")


def _choose_token(token: str | None, url: str, local: Access | None) -> str:
    if not token and local and local.url == url:  # the owner's token is never sent to any other address
        token = local.token
    token = token or os.environ.get("LABEL_STUDIO_API_KEY")
    if token:
        return token.strip()
    message = f"There is no token for {url}. Set LABEL_STUDIO_API_KEY to one from its Account page."
    if local:
        message += f" If you mean the server of `campaign serve`, add --url {local.url}."
    raise VqaxError(message)
