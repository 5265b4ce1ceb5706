import os

import inflection


def test_uses_a_dependency():
    assert inflection.pluralize("box") == os.environ.get("WRONG", "boxes")
