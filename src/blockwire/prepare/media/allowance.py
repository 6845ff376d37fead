"""The limits that one medium meets in this request."""

from msgspec.structs import replace

from blockwire.media.fit.bounds import Bounds
from blockwire.model.blocks import Image, Media
from blockwire.model.mime import Kind
from blockwire.prepare.draft import Draft, live


def is_own(draft: Draft, block: Media) -> bool:
    """Whether a medium goes back to the host that took it or made it."""
    return draft.trusts(block) or draft.can_read(block.issuer)


def is_settled(draft: Draft, block: Media) -> bool:
    """Whether a medium is in the very form in which the target took it or made it."""
    return block.hints.format == draft.format and is_own(draft, block)


def least(*limits: int | None) -> int | None:
    return min(filter(None, limits), default=None)


class Allowances:
    """No medium can be larger than all of its kind may be, or than the body."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        body = draft.rules.max_body_bytes
        self.bounds: dict[Kind, Bounds] = {
            kind: Bounds(
                accepts.types,
                least(accepts.max_bytes, accepts.max_total_bytes, body and body * 3 // 4),
                accepts.max_side,
                accepts.max_pixels,
                accepts.max_patches,
            )
            for kind, accepts in draft.rules.media.items()
        }
        self.crowd: int | None = None
        """The number of images past which they must be smaller, if this request is past it."""

    def mind_crowd(self) -> None:
        accepts = self._draft.rules.media.get("image")
        if accepts and accepts.crowd_count and len(self._draft.media) > accepts.crowd_count:
            count = sum(type(slot.block) is Image for slot in live(self._draft.media))
            if count > accepts.crowd_count:
                side = least(accepts.max_side, accepts.crowd_side)
                self.bounds["image"] = replace(self.bounds["image"], max_side=side)
                self.crowd = accepts.crowd_count

    def pictures(self, most: int) -> tuple[int, Bounds] | None:
        """Return how many frames or pages one file may become, and bounds that any crowd meets."""
        accepts = self._draft.rules.media.get("image")
        if accepts is None or "inline" not in accepts.sources:
            return None
        count = least(accepts.max_count, accepts.max_per_message, accepts.crowd_count) or most
        side = least(accepts.max_side, accepts.crowd_side)
        return min(count, most), replace(self.bounds["image"], max_side=side)
