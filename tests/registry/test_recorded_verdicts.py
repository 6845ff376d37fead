"""`check` agrees with the providers' recorded verdicts."""

import re

import pytest

import blockwire as bw
from blockwire.formats import FORMAT_NAMES
from blockwire.registry.providers import providers
from tests.support.corpus import accepted, records

pytestmark = pytest.mark.filterwarnings("ignore::blockwire.prepare.target.ModelWarning")

HOSTS = {
    "api.openai.com": "openai",
    "openai.azure.com": "azure",
    "api.anthropic.com": "anthropic",
    "generativelanguage.googleapis.com": "google",
    "aiplatform.googleapis.com": "vertex",
    ".amazonaws.com": "bedrock",
    "openrouter.ai": "openrouter",
    "api.groq.com": "groq",
    "api.mistral.ai": "mistral",
    "api.deepseek.com": "deepseek",
    "api.x.ai": "xai",
    "api.cerebras.ai": "cerebras",
    "router.huggingface.co": "huggingface",
    "ollama.com": "ollama",
    "llamacpp.invalid": "llamacpp",
    "api.perplexity.ai": "perplexity",
    "api.z.ai": "zai",
}
# The refusals that are not found, by the provider's words. docs/models.md lists the same.
CANNOT_KNOW = [
    "API key",
    "model.* (does not exist|not found|is invalid)|Invalid model|valid model ID|API model names",
    "on-demand throughput",
    "Previous response with id",
    "Cannot fetch content",
    "model did not call a tool",
    "exceeds the available context size",
    "too complex for compilation",
    "role 'system' is not supported",
    "Logprobs are not enabled",
]
NOT_CHECKED = ["Unknown name .*exclusiveMinimum"]


@pytest.fixture(autouse=True)
def _other_hosts():
    bw.register_provider("other", formats=list(FORMAT_NAMES))


def target_of(record, format):
    provider = next((p for host, p in HOSTS.items() if record["host"].endswith(host)), "other")
    provider = provider if format in providers()[provider].formats else "other"
    return bw.Target(f"{provider}/{record.get('model') or record['request'].get('model')}", format)


def request_of(record, target):
    return bw.decode_request(record["request"], target, path=record["path"])


@pytest.mark.parametrize("format", FORMAT_NAMES)
def test_no_accepted_request_has_a_problem(format):
    problems = {}
    for record in accepted(format):
        if "request" not in record.get("rebuilt", ()):
            target = target_of(record, format)
            problems[record["id"]] = bw.check(request_of(record, target), target)
    assert problems
    assert {id: found for id, found in problems.items() if found} == {}


def is_found(record, format):
    """Whether the request is refused here, or is repaired with a `Change`."""
    target = target_of(record, format)
    try:
        return bool(bw.encode_request(request_of(record, target), target).changes)
    except (bw.DecodeError, bw.UnsupportedContent):
        return True


@pytest.mark.parametrize("format", FORMAT_NAMES)
def test_every_other_recorded_400_is_found(format):
    excused = re.compile("|".join(CANNOT_KNOW + NOT_CHECKED), re.IGNORECASE)
    refused = [r for r in records(format) if r["status"] == 400]
    knowable = [r for r in refused if not excused.search(str(r.get("response")))]
    assert [record["id"] for record in knowable if not is_found(record, format)] == []
