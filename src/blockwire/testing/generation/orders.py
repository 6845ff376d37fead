"""What the image and video endpoints have in common."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pybase64

from blockwire.codec.encoded import JSON_HEADERS
from blockwire.model import jsontext
from blockwire.model.blocks import Block, Media
from blockwire.model.errors import StreamError
from blockwire.model.generation import GenerationFailed
from blockwire.model.messages import Message, assistant
from blockwire.model.replies import Reply
from blockwire.model.requests import Request
from blockwire.testing.delivery import Delivery
from blockwire.testing.faults import Fault
from blockwire.testing.stub import Answer


@dataclass
class Order:
    """An accepted request: as the script sees it, and how to send the script's answer."""

    request: Request
    deliver: Callable[[Answer, Fault | None], Delivery]


def blocks_of(answer: Answer) -> tuple[Block, ...]:
    """Return what an answer makes. Errors that come before any work is done are raised."""
    if isinstance(answer, GenerationFailed | StreamError):
        answer = answer.partial or ()
    if isinstance(answer, Exception):
        raise answer
    if isinstance(answer, Reply):
        answer = answer.message
    return (answer if isinstance(answer, Message) else assistant(answer)).content


def base64_of(block: Media) -> str:
    return pybase64.b64encode_as_string(block.data or b"")


def as_json(body: Any, fault: Fault | None = None) -> Delivery:
    return spoiled(Delivery(200, dict(JSON_HEADERS), [jsontext.serialize(body)]), fault)


def spoiled(delivery: Delivery, fault: Fault | None) -> Delivery:
    if fault:
        delivery.spoil(fault)
    return delivery
