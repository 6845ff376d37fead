"""Wire bodies for tests: our own fixtures, which tell one story in every format, and tools."""

import json
from itertools import permutations
from pathlib import Path

import blockwire as bw
from blockwire.formats import FORMAT_NAMES

FIXTURES = Path(__file__).parents[1] / "fixtures"
PAIRS = list(permutations(FORMAT_NAMES, 2))


def fixture(format, kind="request"):
    """Return a fresh copy of a format's request or reply."""
    return json.loads((FIXTURES / f"{format}.{kind}.json").read_bytes())


def sent(prompt, target, policy="safe", **fields):
    """Return the parsed body and the changes of a request made of `prompt` and `fields`."""
    request = bw.Request(prompt, **{"model": "pilot-1", "max_tokens": 2000, **fields})
    encoded = bw.encode_request(request, target, policy=policy)
    return json.loads(encoded.body), encoded.changes


def summary(changes):
    return [(change.path, change.action, change.lossy) for change in changes]


def places(value, path="$"):
    """Yield the path, the container and the key of every value within JSON data."""
    keys = value if isinstance(value, dict) else range(len(value)) if type(value) is list else ()
    for key in keys:
        step = f"{path}.{key}" if isinstance(key, str) else f"{path}[{key}]"
        yield step, value, key
        yield from places(value[key], step)


def reordered(saved):
    """Return saved JSON as a database might, with its keys in another order."""
    return json.dumps(json.loads(saved, object_pairs_hook=lambda pairs: dict(pairs[::-1])))


def blocks_of(messages):
    """Yield every block, including those within results."""
    for message in messages:
        for block in message.content:
            yield block
            yield from getattr(block, "content", ())
