"""One request and its reply, from the caller's arguments to the end of its span."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from blockwire.codec.encoded import Encoded
from blockwire.model.replies import Reply
from blockwire.model.requests import Request
from blockwire.transport.resuming import joined

if TYPE_CHECKING:
    from blockwire.transport.tracing import Span


@dataclass(slots=True, repr=False)
class Turn:
    request: Request
    earlier: Reply | None
    """The paused reply that this turn carries on."""
    encoded: Encoded | None = None
    span: "Span | None" = None

    def whole(self, reply: Reply) -> Reply:
        return joined(self.earlier, reply) if self.earlier else reply

    def end(self, reply: Reply) -> Reply:
        self.end_span(reply)
        return self.whole(reply)

    def end_span(self, outcome: Reply | BaseException | None) -> None:
        span, self.span = self.span, None
        if span:
            span.end(outcome)

    @contextmanager
    def ending_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self.end_span(error)
            raise
