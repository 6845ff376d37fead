import pytest

from blockwire import registry
from blockwire.registry.facts import OVERRIDES
from blockwire.registry.providers import providers


@pytest.fixture(autouse=True)
def _restored_registry():
    known, overrides = dict(providers()), list(OVERRIDES)
    registry.changed()
    yield
    providers().clear()
    providers().update(known)
    OVERRIDES[:] = overrides
    registry.changed()
