"""The credit and the licences of the data sets."""

import re
from datetime import UTC, datetime
from importlib.metadata import distribution

from scripts.registry.sources import PROFILE_PACKAGES

_SETS = {
    "models.dev (https://github.com/sst/models.dev), by way of LangChain": PROFILE_PACKAGES,
    "LiteLLM (https://github.com/BerriAI/litellm)": ["litellm"],
    "genai-prices (https://github.com/pydantic/genai-prices)": ["genai-prices"],
}


def _licence(package):
    return distribution(package).read_text("licenses/LICENSE")


def notice():
    lines = [
        f"These files were generated on {datetime.now(UTC):%Y-%m-%d} by `nox -s registry`,",
        "from the following data sets. Each is under the MIT licence, which is below.",
    ]
    for title, packages in _SETS.items():
        lines += ["", title, *(f"  {name} {distribution(name).version}" for name in packages)]
        holders = {c for name in packages for c in re.findall("Copyright .*", _licence(name))}
        if packages is PROFILE_PACKAGES:
            holders.add("Copyright (c) 2025 models.dev")  # which LangChain's licences leave out
        lines += [f"  {holder}" for holder in sorted(holders)]
    terms = _licence("genai-prices")
    return "\n".join([*lines, "", terms[terms.index("Permission is hereby") :]])
