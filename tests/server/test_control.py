import base64
import socket

import jsonschema
import pytest

from driftbed.server import PLAIN
from driftbed.server.addresses import Addresses
from driftbed.server.app import Server


async def read(running, route):
    return await (await running.session.get(f"{running.control}/{route}")).json()


async def test_replies_match_their_schemas_key_for_key_even_when_idle(start):
    running = await start("lru")
    for _ in range(2):
        for route in ("monitor", "adaptation_options"):
            reply, schema = await read(running, route), await read(running, f"{route}_schema")
            assert reply.keys() == schema["properties"].keys()
            jsonschema.validate(reply, schema)
        await running.get("/page.html")
    assert len((await read(running, "adaptation_options"))["configs"]) == 38
    schema = await read(running, "execute_schema")
    jsonschema.validate({"config": "plain"}, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"config": "brotli"}, schema)


async def test_the_monitor_gives_the_window_since_it_was_last_read(start, root):
    running = await start("lru")
    for path in ("/0.jpg", "/0.jpg", "/0.jpg", "/page.html", "/missing"):
        await running.get(path)
    window, idle = await read(running, "monitor"), await read(running, "monitor")
    assert (window["config"], window["requests"], window["refused"], window["hit_rate"]) == ("lru", 4, 1, 0.5)
    assert window["body_bytes"] == 30_000 + (root / "page.html").stat().st_size
    assert (window["context"]["image_share"], window["context"]["text_share"]) == (0.75, 0.25)
    assert (idle["requests"], idle["latency_ms"], idle["context"]) == (0, None, None)


async def test_the_context_does_not_depend_on_the_configuration(start):
    running, contexts = await start(), []
    for config in ("plain", "zstd+lru", "fs+gzip"):
        await running.swap(config)
        await running.get("/page.html")
        contexts.append((await read(running, "monitor"))["context"])
    assert contexts[0] == contexts[1] == contexts[2]


@pytest.mark.parametrize(
    "body", [b'{"config": "lur"}', b'{"config": 3}', b"[]", b"", b'{"cfg": "lru"}', b"\xff"]
)
async def test_a_bad_command_changes_nothing(start, body):
    running = await start("fs")
    response = await running.session.put(f"{running.control}/execute", data=body)
    assert (response.status, running.server.config) == (400, "fs")
    assert "config" in (await response.json())["error"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Host": "localhost:1", "Origin": "http://localhost:1", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "127.0.0.1.rebound.example"}, 403),
        ({"Origin": "https://elsewhere.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:1", "Origin": "http://localhost:2"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
    ],
)
async def test_other_sites_and_foreign_hosts_are_refused(start, headers, status):
    running = await start()
    response = await running.session.put(
        f"{running.control}/execute", json={"config": "lru"}, headers=headers
    )
    assert (response.status, running.server.config) == (status, "lru" if status == 200 else "plain")


async def test_a_command_pins_until_it_is_released(start):
    running = await start("fs")
    assert not running.server.pinned
    await running.swap("lru")
    assert running.server.pinned
    reply = await (await running.session.put(f"{running.control}/release")).json()
    assert (reply["config"], running.server.pinned) == ("lru", False)


async def test_each_interface_has_a_window_of_its_own(start):
    running = await start("lru")
    await running.get("/page.html")
    await running.session.head(f"{running.control}/monitor")
    perceived = (await read(running, "meta/get_perception"))[0]["metrics"][0]
    monitored = (await read(running, "monitor"))["metrics"][0]
    assert perceived["counter"] == monitored["counter"] == (await read(running, "totals"))["requests"] == 1


@pytest.mark.parametrize("route", ["totals", "metrics", "meta/get_config", "nowhere"])
async def test_every_interface_is_guarded(start, route):
    running = await start(token="secret")
    url, token = f"{running.control}/{route}", {"Authorization": "Bearer secret"}
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert (await running.session.get(url)).status == 401
    assert (await running.session.get(url, headers=token | link)).status == 403


async def test_a_token_is_required_once_set(start):
    running = await start(token="open sesame")
    basic = "Basic " + base64.b64encode(b"anyone:open sesame").decode()
    offers = {"": 401, "Bearer wrong": 401, "Basic ???": 401, "Bearer open sesame": 200, basic: 200}
    for offer, status in offers.items():
        response = await running.session.get(f"{running.control}/monitor", headers={"Authorization": offer})
        assert (offer, response.status) == (offer, status)


async def test_a_control_port_beyond_loopback_needs_a_token(root):
    with pytest.raises(ValueError, match="DRIFTBED_TOKEN"):
        async with Server(root).listening(PLAIN, Addresses(control_host="0.0.0.0")):
            pass


async def test_a_busy_port_is_named(root):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(
            OSError, match=f"cannot listen on port {port} of 127.0.0.1: Address already in use"
        ):
            async with Server(root).listening(PLAIN, Addresses(control_port=port)):
                pass
