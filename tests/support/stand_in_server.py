"""What the loopback stand-ins share: requests and replies as values, and a server that can drop connections."""

import json
import re
from contextlib import contextmanager
from email.message import Message
from http.server import BaseHTTPRequestHandler
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

from tests.support.helpers import serving


class Request(NamedTuple):
    method: str
    target: str
    """The path and the query, as they were sent."""
    headers: Message
    body: bytes

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return parse_qs(urlsplit(self.target).query)

    def json(self):
        return json.loads(self.body)


class Reply(NamedTuple):
    status: int
    content: object = b""
    """Bytes, or anything else as JSON."""
    headers: tuple | dict = ()


def file_reply(request, content, headers=()):
    """The content, or the range of it that is asked for."""
    wanted = re.fullmatch(r"bytes=(\d+)-(\d*)", request.headers["Range"] or "")
    if not wanted:
        return Reply(200, content, headers)
    start = int(wanted[1])
    end = min(int(wanted[2] or len(content)) + 1, len(content))
    return Reply(206, content[start:end], {**dict(headers), "Content-Range": f"bytes {start}-{end - 1}/{len(content)}"})


@contextmanager
def answering(answer):
    """Serve `answer(request)`, and yield the URL. Where it returns None, the connection is dropped."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def respond(self):
            reply = answer(Request(self.command, self.path, self.headers, self.read_body()))
            if reply is None:
                self.close_connection = True
                return
            headers = dict(reply.headers)
            content = reply.content
            if not isinstance(content, bytes):
                content = json.dumps(content).encode()
                headers["Content-Type"] = "application/json"
            headers.setdefault("Content-Length", len(content))
            self.send_response(reply.status)
            for name, value in headers.items():
                self.send_header(name, str(value))
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(content)

        def read_body(self):
            if self.headers["Transfer-Encoding"] != "chunked":
                return self.rfile.read(int(self.headers["Content-Length"] or 0))
            pieces = []
            while True:
                size = int(self.rfile.readline(), 16)
                pieces.append(self.rfile.read(size))
                self.rfile.readline()
                if size == 0:
                    return b"".join(pieces)

        do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = respond

        def log_message(self, *args):
            pass

    with serving(Handler) as url:
        yield url
