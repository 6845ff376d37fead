"""Each Chat host gets its own spellings, whatever a value arrived in."""

import json

import pytest

import blockwire as bw

pytestmark = pytest.mark.filterwarnings("ignore::blockwire.prepare.target.ModelWarning")

CHAT = "openai-chat"
OPENAI = bw.Target("openai/gpt-4o", CHAT)
HI = {"role": "user", "content": "Hi"}
CALL = {"id": "abcDEF123", "type": "function", "function": {"name": "f", "arguments": "{}"}}


def sent(request, target):
    return json.loads(bw.encode_request(request, target).body)


def forwarded(target, *messages, **fields):
    body = {"model": "m", "messages": list(messages) or [HI], **fields}
    return sent(bw.decode_request(body, CHAT), target)


def replayed(fields, source, target):
    """Send a reply's message back, with its call answered."""
    message = {"role": "assistant", "content": None, "tool_calls": [CALL], **fields}
    reply = bw.decode_reply({"choices": [{"message": message}]}, source)
    history = [bw.user("Hi"), reply.message, bw.user(bw.tool_result(reply.tool_calls[0], "ok"))]
    return sent(history, target)["messages"][1]


@pytest.mark.parametrize("arrived", ["max_tokens", "max_completion_tokens"])
@pytest.mark.parametrize(
    ("target", "key"),
    [
        (OPENAI, "max_completion_tokens"),
        ("groq/m", "max_completion_tokens"),
        *((f"{host}/m", "max_tokens") for host in ("deepseek", "ollama", "mistral", "zai")),
    ],
)
def test_the_output_limit_has_the_hosts_key(target, key, arrived):
    body = forwarded(target, **{arrived: 9})
    assert {k: v for k, v in body.items() if k.startswith("max")} == {key: 9}


@pytest.mark.parametrize(
    ("host", "reasoning", "fields"),
    [
        ("openrouter", "high", {"reasoning": {"effort": "high"}}),
        ("openrouter", 2000, {"reasoning": {"max_tokens": 2000}}),
        ("openrouter", True, {"reasoning": {"enabled": True}}),
        ("openrouter", False, {"reasoning": {"effort": "none"}}),
        (
            "openrouter",
            bw.Thinking("low", summary=False),
            {"reasoning": {"effort": "low", "exclude": True}},
        ),
        ("deepseek", True, {"thinking": {"type": "enabled"}}),
        ("deepseek", False, {"thinking": {"type": "disabled"}}),
        ("deepseek", "max", {"thinking": {"type": "enabled"}, "reasoning_effort": "max"}),
        ("mistral", "low", {"reasoning_effort": "high"}),
        ("vllm", 2000, {"reasoning_effort": "low"}),
    ],
)
def test_reasoning_is_asked_for_in_the_hosts_way(host, reasoning, fields):
    body = sent(bw.Request("Hi", reasoning=reasoning), f"{host}/m")
    assert body == {"model": "m", "messages": [HI], **fields}


@pytest.mark.parametrize(
    ("fields", "meaning"),
    [
        ({"reasoning": {"effort": "high", "enabled": True}}, bw.Thinking("high")),
        ({"reasoning": {"max_tokens": 99, "exclude": False}}, bw.Thinking(budget=99)),
        ({"reasoning": {"enabled": False}}, bw.Thinking(enabled=False)),
        ({"reasoning": {"effort": "high"}, "reasoning_effort": "low"}, bw.Thinking("low")),
        ({"reasoning": {"exclude": True}}, None),
        ({"thinking": {"type": "enabled", "clear_thinking": False}}, bw.Thinking()),
        ({"thinking": {"type": "enabled", "budget_tokens": 99}}, bw.Thinking(budget=99)),
        (
            {"thinking": {"type": "disabled"}, "reasoning_effort": "none"},
            bw.Thinking(enabled=False),
        ),
        ({"thinking": {"type": "adaptive"}}, None),
        ({"thinking": True, "reasoning": []}, None),
    ],
)
def test_every_hosts_reasoning_setting_is_read_and_kept(fields, meaning):
    body = {"model": "m", "messages": [HI], **fields}
    request = bw.decode_request(body, CHAT)
    assert request.reasoning == meaning
    encoded = bw.encode_request(bw.loads(bw.dumps(request)), CHAT)
    assert (json.loads(encoded.body), encoded.changes) == (body, [])


def test_one_hosts_reasoning_setting_becomes_anothers():
    body = forwarded(bw.Target("openai/gpt-5.4", CHAT), thinking={"type": "disabled"})
    assert (body["reasoning_effort"], "thinking" in body) == ("none", False)
    body = forwarded("deepseek/m", reasoning={"effort": "low"})
    assert (body["reasoning_effort"], "reasoning" in body) == ("low", False)


THOUGHT = [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm"}]}]


@pytest.mark.parametrize(
    "arrived",
    [
        {"reasoning_content": "Hm"},
        {"reasoning": "Hm"},
        {"content": THOUGHT},
        {"reasoning": "Hm", "reasoning_details": [{"type": "reasoning.text", "text": "Hm"}]},
    ],
)
@pytest.mark.parametrize(
    ("target", "fields"),
    [
        ("deepseek/m", {"reasoning_content": "Hm"}),
        ("groq/m", {"reasoning": "Hm"}),
        ("mistral/m", {"content": THOUGHT}),
        (OPENAI, {}),
    ],
)
def test_reasoning_is_echoed_where_the_host_reads_it(arrived, target, fields):
    expected = {"role": "assistant", "content": None, "tool_calls": [CALL], **fields}
    assert replayed(arrived, CHAT, target) == expected


def test_signed_details_go_back_to_openrouter_alone():
    details = {"reasoning_details": [{"type": "reasoning.text", "text": "Hm", "signature": "s"}]}
    assert replayed(details, "openrouter/m", "openrouter/m").items() >= details.items()
    assert "reasoning_details" not in replayed(details, "openrouter/m", "together/m")


@pytest.mark.parametrize("arrived", [{}, {"reasoning_content": ""}, {"reasoning": "Groq's"}])
def test_only_a_host_that_needs_it_gets_padded_reasoning(arrived):
    assert replayed(arrived, "groq/m", "deepseek/m")["reasoning_content"] == ""
    assert "reasoning_content" not in replayed(arrived, "groq/m", "together/m")


def test_a_host_that_refuses_unknown_keys_gets_none_from_anothers_reply():
    padding = {"refusal": None, "annotations": [], "prefix": False, "extra_content": {"a": 1}}
    message = replayed(padding | {"tool_calls": [CALL | {"index": 0}]}, CHAT, "groq/m")
    assert message == {"role": "assistant", "content": None, "tool_calls": [CALL]}


def test_mistrals_spellings_do_not_reach_openai():
    earlier = {"role": "assistant", "content": "Yes", "prefix": False}
    tools = [{"function": {"name": "f"}}]
    body = forwarded(OPENAI, HI, earlier, HI, tools=tools, tool_choice="any")
    assert body["messages"][1] == {"role": "assistant", "content": "Yes"}
    assert (body["tool_choice"], body["tools"][0]["type"]) == ("required", "function")


def test_openais_spellings_do_not_reach_mistral():
    rules, prefill = (
        {"role": "developer", "content": "Be brief"},
        {"role": "assistant", "content": "A"},
    )
    fields = {"store": False, "stream": True, "stream_options": {"include_usage": True}}
    assert forwarded("mistral/m", rules, HI, prefill, **fields) == {
        "model": "m",
        "messages": [rules | {"role": "system"}, HI, prefill | {"prefix": True}],
        "stream": True,
    }


def test_mistral_gets_nine_character_ids_and_document_urls():
    call = bw.ToolCall("toolu_01A09q90qw90lq917835lq9", "f", "{}")
    paper = bw.Document.from_url("https://example.com/a.pdf")
    history = [bw.user(paper), bw.assistant(call), bw.user(bw.tool_result(call, "ok"))]
    question, asked, answered = sent(history, "mistral/m")["messages"]
    assert question["content"][0]["document_url"] == "https://example.com/a.pdf"
    id = asked["tool_calls"][0]["id"]
    assert (len(id), id.isalnum(), answered["tool_call_id"]) == (9, True, id)


@pytest.mark.parametrize("host", ["openrouter", "vllm"])
def test_video_goes_by_url(host):
    url = "https://example.com/a.mp4"
    [message] = sent([bw.user(bw.Video.from_url(url))], f"{host}/m")["messages"]
    assert message["content"] == [{"type": "video_url", "video_url": {"url": url}}]


def test_cache_marks_are_spelled_or_dropped_by_host():
    history = [bw.user(bw.Text("Hi", cache=bw.Cache("1h")))]
    [part] = sent(history, "openrouter/m")["messages"][0]["content"]
    assert part["cache_control"] == {"type": "ephemeral", "ttl": "1h"}
    encoded = bw.encode_request(history, "groq/m")
    assert json.loads(encoded.body)["messages"] == [HI]
    assert [change.action for change in encoded.changes] == ["dropped"]
