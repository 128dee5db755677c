"""Proxy settings as people write them."""

import os
import re


def tidy_proxy_settings() -> None:
    """Rewrite two spellings in this process's environment that curl accepts and httpx raises on.

    They are an IPv6 address in brackets in NO_PROXY, and `socks://` for `socks5://`. The environment is the only
    way to reach the clients that other libraries make, such as the Hub's.
    """
    for name, value in list(os.environ.items()):
        if name.lower() == "no_proxy":
            os.environ[name] = re.sub(r"\[([0-9A-Fa-f:.]+)\](?::\d+)?", r"\1", value)
        elif name.lower() in ("all_proxy", "http_proxy", "https_proxy") and value.startswith("socks://"):
            os.environ[name] = "socks5://" + value.removeprefix("socks://")
