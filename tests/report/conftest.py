import pytest

from runs import run, write


@pytest.fixture
def publish(tmp_path):
    def publish(edges, **settings):
        run(write(tmp_path / "edges.parquet", edges), tmp_path / "out", workers=1, **settings)
        return str(tmp_path / "out")

    return publish
