from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of reference material beside the checkout. Tests that need it skip without it."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the reference material (../shared) is absent")
    return folder
