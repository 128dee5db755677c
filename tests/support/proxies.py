"""Loopback proxies: one that gives MinIO the manners of AWS, and one that speaks SOCKS. Each leads to one server."""

import http.client
import json
import select
import socket
import socketserver
import struct
from contextlib import contextmanager
from urllib.parse import urlsplit

from tests.support.helpers import serving
from tests.support.stand_in_server import Reply, answering


def s3_error(status, code, headers=()):
    body = f"<Error><Code>{code}</Code><Message>{code}</Message></Error>"
    return Reply(status, body.encode(), headers)


def is_anonymous(request):
    return "Authorization" not in request.headers


class S3Proxy:
    def __init__(self, upstream):
        self.url = None
        self.upstream = urlsplit(upstream).netloc
        self.requests = []
        self.bytes_served = 0
        self.intercept = lambda request: None
        """May return a `Reply` to give in the server's place."""
        self.hides_absent_keys = False
        """Answer 403 for 404, as AWS does to those who may not list the bucket."""

    def serve(self, request):
        self.requests.append(request)
        reply = self.intercept(request) or self._forward(request)
        if reply.status == 404 and self.hides_absent_keys:
            return s3_error(403, "AccessDenied")
        if request.method == "GET" and request.path.endswith(".parquet"):
            self.bytes_served += len(reply.content)
        return reply

    def _forward(self, request):
        """The Host header stays, since it is signed."""
        headers = {name: value for name, value in request.headers.items() if name != "Transfer-Encoding"}
        connection = http.client.HTTPConnection(self.upstream)
        try:
            connection.request(request.method, request.target, request.body, headers)
            response = connection.getresponse()
            kept = {name: value for name, value in response.getheaders() if name != "Transfer-Encoding"}
            return Reply(response.status, response.read(), kept)
        finally:
            connection.close()


@contextmanager
def running_s3_proxy(upstream):
    proxy = S3Proxy(upstream)
    with answering(proxy.serve) as proxy.url:
        yield proxy


def write_regional_endpoints(folder, default_url, url_by_region):
    """Rules by which boto3 picks a server for each region, as it does among AWS's. `folder` is for AWS_DATA_PATH."""

    def rule(url, conditions):
        return {"type": "endpoint", "conditions": conditions, "endpoint": {"url": url + "/{Bucket}"}}

    rules = []
    for region, url in url_by_region.items():
        rules.append(rule(url, [{"fn": "stringEquals", "argv": [{"ref": "Region"}, region]}]))
    rules.append(rule(default_url, []))
    parameters = {"Bucket": {"type": "String"}, "Region": {"type": "String", "builtIn": "AWS::Region"}}
    file = folder / "s3/2006-03-01/endpoint-rule-set-1.json"
    file.parent.mkdir(parents=True)
    file.write_text(json.dumps({"version": "1.0", "parameters": parameters, "rules": rules}))
    return folder


@contextmanager
def running_socks_proxy(server_url):
    """Yield the address of a SOCKS 5 proxy, and the list of the ports that it is asked for.

    Whatever it is asked for, it connects only to `server_url`.
    """
    server = urlsplit(server_url)
    ports = []

    class Handler(socketserver.StreamRequestHandler):
        rbufsize = 0

        def handle(self):
            _version, method_count = self.rfile.read(2)
            self.rfile.read(method_count)
            self.wfile.write(b"\x05\x00")  # no password is needed
            *_, address_kind = self.rfile.read(4)
            address_length = self.rfile.read(1)[0] if address_kind == 3 else 4  # a name, or IPv4
            self.rfile.read(address_length)
            ports.extend(struct.unpack(">H", self.rfile.read(2)))
            with socket.create_connection((server.hostname, server.port)) as upstream:
                self.wfile.write(b"\x05\x00\x00\x01" + bytes(6))  # granted
                _relay(self.connection, upstream)

    with serving(Handler) as url:
        yield url.replace("http://", "socks5://"), ports


def _relay(first, second):
    while True:
        ready, _, _ = select.select([first, second], [], [])
        data = ready[0].recv(1 << 16)
        if not data:
            return
        other = second if ready[0] is first else first
        other.sendall(data)
