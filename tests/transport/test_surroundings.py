"""Servers that echo a key, odd proxies, and arguments of the wrong kind."""

import json
import os
import traceback

import pytest

import blockwire as bw
from blockwire.transport.backends import network
from blockwire.transport.fetching import Fetch
from tests.transport.server import Answer, frames, reply, reset

KEY = "sk-not-for-logs"
ECHO = {"error": {"message": f"Bad key {KEY}", "code": 401}}


def assert_blanked(raised, cause):
    shown = "".join(traceback.format_exception(raised)) + repr(raised) + repr(vars(cause))
    assert KEY not in shown
    assert "Bad key [redacted]" in cause.message


def test_a_key_in_an_error_event_is_blanked(serve, connect):
    server = serve(Answer([*frames()[:2], f"data: {json.dumps(ECHO)}\n\n".encode()]))
    with pytest.raises(bw.StreamError) as caught, connect(server, api_key=KEY).stream("Hi") as s:
        s.collect()
    assert_blanked(caught.value, caught.value.error)
    assert caught.value.partial.text == "Hello "


def test_a_key_in_a_refusal_with_status_200_is_blanked(serve, connect):
    with pytest.raises(bw.AuthError) as caught:
        connect(serve(Answer(ECHO)), api_key=KEY).send("Hi")
    assert_blanked(caught.value, caught.value)


def test_a_reply_that_happens_to_hold_the_key_is_left_alone(serve, connect):
    server = serve(reply(value=bw.Reply(bw.assistant("That is not-needed."))))
    assert connect(server, api_key="not-needed").send("Hi").text == "That is not-needed."


def test_a_break_after_the_stop_reason_leaves_a_whole_reply(serve, connect):
    *start, end = frames()

    def hang_up(connection):
        raise ConnectionResetError

    server = serve(Answer([*start, end.replace(b"data: [DONE]\n\n", b""), hang_up]))
    with connect(server).stream("Hi") as stream:
        assert (stream.collect().text, stream.reply.stop) == ("Hello there", "end")
    with (
        pytest.raises(bw.StreamError),
        connect(serve(Answer([*start, reset]))).stream("Hi") as s,
    ):
        s.collect()


def test_a_clients_betas_are_kept_beside_a_requests(serve, connect):
    server = serve(reply("anthropic"))
    client = connect(server, "anthropic/claude-sonnet-5-6", headers={"Anthropic-Beta": "a, b"})
    client.send("Hi", headers={"anthropic": {"anthropic-beta": "b,c"}})
    assert server.seen[0].headers["anthropic-beta"] == "a,b,c"


@pytest.mark.parametrize("proxy", ["socks://{}", "socks5://{}", "http://{}x"])
@pytest.mark.parametrize("connect_each", ["sync", "async", "aiohttp"], indirect=True)
def test_a_proxy_that_cannot_be_used_is_named(serve, connect_each, monkeypatch, proxy):
    server = serve(reply())
    monkeypatch.setattr(network, "find_spec", lambda name: None)
    monkeypatch.setenv("ALL_PROXY", proxy.format(f"me:{KEY}@127.0.0.1:{server.server_port}"))
    with pytest.raises(bw.UsageError, match="NO_PROXY") as caught:
        connect_each(server).send("Hi")
    assert KEY not in str(caught.value)
    assert not server.seen


def test_a_network_can_be_excepted_from_the_proxy(serve, connect, monkeypatch):
    proxy, server = serve(reply()), serve(reply())
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    monkeypatch.setenv("NO_PROXY", ".example, 127.0.0.0/8")
    connect(server).send("Hi")
    assert (len(proxy.seen), len(server.seen)) == (0, 1)


@pytest.mark.parametrize(
    ("target", "options"),
    [
        ("vllm/m", {"headers": [("a", "b")]}),
        ("vllm/m", {"headers": {1: "b"}}),
        ("vllm/m", {"headers": {f"api-key: {KEY}": ""}}),
        ("bedrock", {"credentials": {"key": KEY}, "region": "us-east-1"}),
        ("vertex/gemini-3.8-flash", {"credentials": KEY, "project": "p"}),
    ],
)
def test_an_option_of_the_wrong_kind_is_a_usage_error(serve, target, options):
    with pytest.raises(bw.UsageError, match=r"header|credentials") as caught:
        bw.Client(target, base_url=serve(reply()).url, **options).send("Hi", model="m")
    assert KEY not in str(caught.value)


def test_only_a_reply_resumes_and_a_fetch_has_limits(serve, connect):
    with pytest.raises(bw.UsageError, match="resume"):
        connect(serve(reply())).send("Hi", resume="msg_1")
    with pytest.raises(bw.UsageError, match="timeout"):
        Fetch(timeout=None)


def test_a_base_url_is_escaped_for_every_back_end(serve, connect_each):
    server = serve(reply())
    connect_each(server, base_url=f"{server.url}/é%20/v1").send("Hi")
    assert server.seen[0].path == "/%C3%A9%20/v1/chat/completions"


def test_a_forked_process_makes_its_own_connection(serve, monkeypatch):
    server = serve(reply())
    with bw.Client("vllm/m", base_url=server.url) as client:
        client.send("Hi")
        monkeypatch.setattr(os, "getpid", lambda: -1)
        client.send("Hi")
        client.send("Hi")
    parent, child, again = (seen.port for seen in server.seen)
    assert parent != child == again
