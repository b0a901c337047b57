"""Fixtures that several test folders share."""

import os
import shutil
import subprocess
import sys
import uuid

import pytest
from filelock import FileLock

from processes import separate_cluster

SERVERS = {"prefect_api", "scheduler"}


def pytest_collection_modifyitems(items):
    """Tests of the shared servers come last, as those take processor time even while idle."""
    items.sort(key=lambda item: bool(SERVERS & set(item.fixturenames)))


@pytest.fixture(scope="session")
def s3_server():
    """The address of an S3 imitation on loopback."""
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer(ip_address="127.0.0.1", port=0, verbose=False)
    server.start()
    yield "http://{}:{}".format(*server.get_host_and_port())
    server.stop()


@pytest.fixture
def s3_bucket(s3_server, monkeypatch):
    """The URL of an empty bucket, which child processes can reach too."""
    import s3fs

    monkeypatch.setenv("AWS_ENDPOINT_URL", s3_server)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "test")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "test")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    name = f"bucket-{uuid.uuid4().hex}"
    s3fs.S3FileSystem().mkdir(name)
    return f"s3://{name}"


@pytest.fixture(scope="session", autouse=True)
def private_prefect(tmp_path_factory):
    """Keep every test away from the user's own Prefect server, profile and database."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("PREFECT_")]:
            patch.delenv(name)
        patch.setenv("PREFECT_HOME", str(tmp_path_factory.mktemp("prefect")))
        yield


def start_prefect(kind, home):
    return subprocess.Popen(
        [sys.executable, "-m", "signsplit_flows.server_process", kind, "0"],
        env={
            **os.environ,
            "PREFECT_HOME": str(home),
            "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
            "PREFECT_SERVER_UI_ENABLED": "false",
        },
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )


@pytest.fixture(scope="session")
def new_prefect_home(tmp_path_factory):
    """Gives folders with an empty database. Creating one takes longer than starting a server."""
    shared = tmp_path_factory.getbasetemp()
    empty = (shared.parent if "PYTEST_XDIST_WORKER" in os.environ else shared) / "empty-prefect"
    with FileLock(f"{empty}.lock"):
        if not empty.exists():
            server = start_prefect("temporary", empty)
            server.stdout.readline()
            server.communicate()
    return lambda: shutil.copytree(empty, tmp_path_factory.mktemp("prefect") / "home")


@pytest.fixture
def prefect_home(new_prefect_home, monkeypatch):
    """For a test whose commands start a server of their own."""
    monkeypatch.setenv("PREFECT_HOME", str(home := new_prefect_home()))
    return home


@pytest.fixture(scope="session")
def prefect_api(new_prefect_home):
    """The URL of a lasting Prefect server that tests share."""
    server = start_prefect("lasting", new_prefect_home())
    yield f"http://127.0.0.1:{int(server.stdout.readline())}/api"
    server.communicate()


@pytest.fixture(scope="session")
def scheduler(tmp_path_factory):
    """The address of a Dask scheduler with two workers, all started by Dask's own commands."""
    with separate_cluster(tmp_path_factory.mktemp("dask"), workers=2) as cluster:
        yield cluster.address


@pytest.fixture
def small_pieces(monkeypatch):
    """Makes a few thousand rows take the paths that many millions do."""
    monkeypatch.setattr("signsplit.run.ingest.PIECE_BYTES", 8_000)
    monkeypatch.setattr("signsplit.io.shuffle.grouping.PIECE_BYTES", 8_000)
    monkeypatch.setattr("signsplit.io.shuffle.grouping._SECTION_ROWS", 50)
    monkeypatch.setattr("signsplit.io.input.input_file.BATCH_ROWS", 70)
    monkeypatch.setattr("signsplit.io.input.input_file._CODED_LENGTH", 1)
    monkeypatch.setattr("signsplit.io.canonical._CACHED_ROWS", 70)
