import pytest

from runs import run, write


@pytest.fixture
def night(tmp_path):
    """Run on these rows, in the same output folder each time."""

    def run_night(rows, **options):
        return run(write(tmp_path / "e.parquet", rows), tmp_path / "out", **options)

    return run_night


@pytest.fixture
def small_pieces(monkeypatch):
    """Makes a few thousand rows take the paths that many millions do."""
    monkeypatch.setattr("signsplit.run.ingest.PIECE_BYTES", 8_000)
    monkeypatch.setattr("signsplit.io.shuffle.grouping.PIECE_BYTES", 8_000)
    monkeypatch.setattr("signsplit.io.shuffle.grouping._SECTION_ROWS", 50)
    monkeypatch.setattr("signsplit.io.input.input_file._BATCH_ROWS", 70)
