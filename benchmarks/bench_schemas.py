"""Validating a request, sound and with one fault, beside the pure-Python jsonschema."""

import json
from functools import partial

from jsonschema import Draft202012Validator

import blockwire as bw
from benchmarks.harness import Row, cpu_seconds, duration
from benchmarks.workloads import agent_history


def rows():
    for messages in (200, 2000):
        request = bw.decode_request(agent_history(messages, 0), "openai-chat")
        wire = bw.encode_request(request, "anthropic").body
        for name, body in (("request", bw.dumps(request)), ("anthropic.request", wire)):
            faulty = body.replace(b'"text":', b'"txt":', 1)
            sound, unsound = cpu_seconds(*(partial(bw.validate, b, name) for b in (body, faulty)))
            workload = f"validate as {name}, {messages} messages"
            yield Row(workload, f"{duration(sound)}; with a fault {duration(unsound)}")
            if messages == 200:
                peer = partial(Draft202012Validator(bw.schema(name)).is_valid, json.loads(body))
                yield Row.against(workload, sound, "jsonschema", *cpu_seconds(peer, rounds=3))
