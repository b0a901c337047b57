import pytest

from runs import run, write


@pytest.fixture
def night(tmp_path):
    """Run on these rows, in the same output folder each time."""

    def run_night(rows, **options):
        return run(write(tmp_path / "e.parquet", rows), tmp_path / "out", **options)

    return run_night
