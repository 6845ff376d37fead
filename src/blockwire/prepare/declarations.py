"""For a target that has no way to forbid tools, yet needs some once the history holds a call."""

from msgspec.structs import replace

from blockwire.model.requests import Request
from blockwire.model.tools import Tool
from blockwire.prepare.draft import Draft, live

_PLACEHOLDER = Tool("no_tools", "No tools are available now. Never call this.")


def declare_tools(draft: Draft, request: Request) -> Request:
    if not draft.rules.declares_tools:
        return request
    if request.tool_choice == "none":
        reason = f"{draft.name} cannot forbid its tools, so they are not sent"
        draft.report.repair("tool_choice", "converted", reason)
        request = replace(request, tools=(), tool_choice=None)
    if not request.tools and live(draft.exchanges) and not draft.native:
        reason = f"{draft.name} refuses calls in a request with no tools, so it has a placeholder"
        draft.report.repair("tools", "added", reason)
        request = replace(request, tools=(_PLACEHOLDER,))
    return request
