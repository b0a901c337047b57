import pytest


@pytest.fixture
def small_pieces(monkeypatch):
    """Makes a few thousand rows take the paths that many millions do."""
    monkeypatch.setattr("signsplit.batch.ingest.PIECE_BYTES", 8_000)
    monkeypatch.setattr("signsplit.tables.grouping.PIECE_BYTES", 8_000)
    monkeypatch.setattr("signsplit.tables.grouping._SECTION_ROWS", 50)
    monkeypatch.setattr("signsplit.tables.input_file._BATCH_ROWS", 70)
