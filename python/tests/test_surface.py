"""What release 0.1.0 offered is still offered. `released_api.rs` does the same for Rust."""

from pathlib import Path

import pytest
from surface import SURFACES


@pytest.mark.parametrize("surface", SURFACES)
def test_nothing_that_was_released_is_removed_or_altered(surface):
    released = (Path(__file__).parent / "released" / f"{surface}.txt").read_text().splitlines()
    offered = set(SURFACES[surface]())
    broken = [line for line in released if line not in offered]
    assert released and not broken, "no longer true:\n" + "\n".join(broken)
