import pytest


@pytest.fixture(autouse=True)
def set_default_face(dice):
    """Roll only 4s, which open no item, so that seats are the only pending steps."""
    dice.default_face = 4
