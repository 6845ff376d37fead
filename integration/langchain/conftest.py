"""LangChain and Deep Agents, with nothing reported to LangSmith."""

import os

import tests.conftest  # noqa: F401  # the seeded hypothesis profile
from integration.ollama.conftest import ollama_model, ollama_program, ollama_url  # noqa: F401

os.environ.update(LANGSMITH_TRACING="false", LANGCHAIN_TRACING_V2="false")


def pytest_configure(config):
    """The standard suite's coroutine tests are unmarked."""
    config.option.asyncio_mode = "auto"
