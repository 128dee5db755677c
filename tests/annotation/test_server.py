import stat

import httpx
import pytest

from tests.support.helpers import cli

pytestmark = pytest.mark.xdist_group("label-studio")


def test_only_the_owner_can_read_the_login(server):
    assert stat.S_IMODE((server.home / "access.json").stat().st_mode) == 0o600


def test_nobody_signs_up_without_an_invitation(server):
    with httpx.Client(base_url=server.url, trust_env=False) as stranger:
        form = {"email": "uninvited@example.com", "password": "a long password"}
        form["csrfmiddlewaretoken"] = stranger.get("/user/signup/").cookies["csrftoken"]
        assert stranger.post("/user/signup/", data=form).status_code == 403


def test_only_the_images_of_campaigns_are_served(server, client):
    from label_studio_sdk.core.api_error import ApiError

    (server.home / "images/stray.txt").write_text("not of any campaign")
    with pytest.raises(ApiError) as raised:
        client.get("/data/local-files/?d=stray.txt")
    assert raised.value.status_code == 404


def test_a_port_in_use_is_refused(server, tmp_path):
    port = httpx.URL(server.url).port
    second = cli("campaign", "serve", "--port", port, code=1, env={"VQAX_SERVER_HOME": str(tmp_path / "second")})
    assert "Choose another --port" in second.stderr
