"""Makes `tests/support` importable from a benchmark."""

from pathlib import Path

__path__ = [str(Path(__file__).parents[1] / "tests" / "support")]
