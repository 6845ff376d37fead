"""Would the provider take this body? Judged by its SDK's types and its ordering and id rules.

Nothing here imports blockwire, so that a fault in it cannot hide itself.
"""

from importlib import import_module


def judge_request(format, body):
    """Return the faults of a parsed request body. Empty means valid."""
    judge = _judge(format)
    return judge.request_types(body) or list(judge.request_rules(body))


def judge_reply(format, body):
    """Return the faults of a parsed reply body. Empty means valid."""
    return _judge(format).reply_types(body)


def _judge(format):
    return import_module(f"{__name__}.{format.replace('-', '_')}")
