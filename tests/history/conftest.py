import pytest

import blockwire as bw


@pytest.fixture
def store(tmp_path):
    return bw.MediaStore(tmp_path / "media")
