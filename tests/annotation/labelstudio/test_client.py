from http.server import BaseHTTPRequestHandler

import pytest

from tests.support.helpers import serving

pytestmark = pytest.mark.slow


class OneUser(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'[{"id": 1, "email": "owner@example.com"}]')

    def log_message(self, *arguments):
        pass


def test_proxy_settings_that_curl_accepts_do_not_stop_it(monkeypatch, tmp_path):
    from vqax_annotation.labelstudio.client import connect

    monkeypatch.setenv("VQAX_SERVER_HOME", str(tmp_path))
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.setenv(name, "127.0.0.1,[::1]")
    with serving(OneUser) as url, connect(url, "a-token") as client:
        assert client.emails() == {1: "owner@example.com"}
