import pytest

from tests.support.bodies import fixture
from tests.support.corpus import accepted


@pytest.fixture(params=["fixtures", "recorded"])
def traffic(request):
    """A function from a format and "request" or "response" to the records that have one."""
    return accepted if request.param == "recorded" else _our_own


def _our_own(format, having):
    bodies = {"request": fixture(format), "response": fixture(format, "reply")}
    return [{"id": format, "path": "", **bodies}]
