"""What a model can do and take, as `capabilities` tells it."""

from fnmatch import fnmatchcase

from msgspec.structs import replace

from blockwire.formats.accepts import Accepts
from blockwire.formats.rules import Rules
from blockwire.model import mime
from blockwire.model.mime import Kind
from blockwire.registry.facts import INPUTS, Capability, Facts
from blockwire.registry.names import unknown
from blockwire.registry.rules import format_of, rules_of

__all__ = ["Capability", "ModelInfo", "as_capability"]


def as_capability(name: str) -> Capability:
    try:
        return Capability(name)
    except ValueError:
        raise unknown("capability", str(name), Capability.__members__) from None


class ModelInfo(Facts, frozen=True, kw_only=True):
    """One model on one provider. What it accepts is read from the rules that `check` applies."""

    chosen_format: str | None = None

    def supports(self, capability: Capability | str) -> bool | None:
        """Answer True, False, or None for unknown, which is never a reason to refuse."""
        capability = as_capability(capability)
        is_claimed = capability in self.supported
        if capability in self.unsupported:
            return False
        if capability in INPUTS and (self.chosen_format or not is_claimed):
            return (is_claimed or None) if INPUTS[capability] in self.rules.media else False
        return is_claimed or None

    @property
    def format(self) -> str:
        return format_of(self.provider, self.model, self.chosen_format)

    @property
    def rules(self) -> Rules:
        return rules_of(self.provider, self.model, self.format)

    @property
    def accepts(self) -> dict[Kind, Accepts]:
        """The types, sources and limits of each kind of medium that a user turn may hold."""
        return dict(self.rules.media)

    @property
    def result_accepts(self) -> dict[Kind, Accepts]:
        """The same for a tool result. The rest of `accepts` is moved to a user turn."""
        allowed, found = self.rules.result_media, {}
        for kind, accepts in self.rules.media.items():
            types = tuple(each for each in allowed if "/" in each and mime.kind_of(each) == kind)
            if kind in allowed or types:
                found[kind] = accepts if kind in allowed else replace(accepts, types=types)
        return found

    @property
    def max_body_bytes(self) -> int | None:
        return self.rules.max_body_bytes

    def takes(self, media_type: str, *, in_result: bool = False) -> bool | None:
        """Whether a type, in any spelling, is taken as it is, with no conversion."""
        media_type = mime.canonical(media_type)
        kind = mime.kind_of(media_type)
        accepts = (self.result_accepts if in_result else self.accepts).get(kind)
        if accepts is None:
            return False
        if accepts.types is None:
            return None
        if not any(fnmatchcase(media_type, pattern) for pattern in accepts.types):
            return False
        return any(INPUTS.get(each) == kind for each in self.supported) or None
