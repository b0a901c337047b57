"""Passwords, signatures and a cluster's options are used, but never stored or printed."""

import bz2
import gzip
import json

import fsspec
import pytest
from fsspec.implementations.memory import MemoryFileSystem

from processes import signsplit
from signsplit.importing.importer import import_files
from signsplit.model.errors import InputError
from signsplit.model.import_options import ImportOptions
from signsplit.report.page import write_report


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("sftp://me:hush@host/a@b is gone", "sftp://me@host/a@b is gone"),
        ("'ftp://me:h/u@sh@host:21/e'", "'ftp://me@host:21/e'"),
        ("https://hush@host/e", "https://host/e"),
        ("at https://host/e?hush, and so on", "at https://host/e, and so on"),
        ("'https://host/e?key=hu'sh', then", "'https://host/e', then"),
        ("abfs://box@account/my edges?sig=hush.", "abfs://box@account/my edges."),
        ("s3://bucket/year=202?/month=1/a:b@c", None),
        ("tcp://host:8786/a@b and tcp://[::1]:8786/a@b", None),
    ],
)
def test_an_error_keeps_all_of_a_url_but_its_secrets(given, shown):
    assert str(InputError(given)) == (shown or given)


@pytest.mark.parametrize(("suffix", "codec"), [("gz", gzip), ("bz2", bz2)])
def test_a_signature_hides_no_files_format_or_compression(tmp_path, signed_url, suffix, codec):
    """This server has the client unpack gzip, and not bzip2."""
    file = tmp_path / f"genes.sif.{suffix}"
    file.write_bytes(codec.compress(b"a -1 b c d\n"))
    assert import_files([signed_url(file)], str(tmp_path / "e.parquet"), ImportOptions()).rows == 3


def test_a_signed_address_is_read_and_not_published(collection, signed_url):
    url = signed_url(collection.edges)
    result = signsplit("run", url, "--graph-per-file", "--out", collection.out, "--direct")
    assert result.status == 0, result.err
    assert collection.result()[0]["graph_id"].to_pylist() == ["edges"]
    write_report(str(collection.out))
    files = [file.read_bytes() for file in collection.out.rglob("*") if file.is_file()]
    assert b"hush" not in b"".join(files) + (result.out + result.err).encode()


def test_an_output_folder_never_holds_its_password(collection):
    written = []

    class Guarded(MemoryFileSystem):
        protocol = "guarded"

        @classmethod
        def _strip_protocol(cls, path):
            return super()._strip_protocol(path.rpartition("@")[2])

        def _open(self, *arguments, **options):
            written.append(super()._open(*arguments, **options))
            return written[-1]

    fsspec.register_implementation("guarded", Guarded, clobber=True)
    out = f"guarded://me:hush@host/{collection.folder.name}"
    collection.run_here(out)
    write_report(out)
    contents = b"".join(file.getvalue() for file in written)
    assert b"guarded://me@host" in contents
    assert b"hush" not in contents


@pytest.mark.parametrize("fault", ["input", "options"])
def test_a_failed_run_leaves_no_secret_in_prefect(collection, prefect, signed_url, fault):
    options = collection.folder / "options.json"
    options.write_text(json.dumps({"cores": 1, "memory": "1GB", "token": "hush"}))
    edges = signed_url(collection.folder / "absent") if fault == "input" else collection.edges
    arguments = ["--cluster", "dask_jobqueue.SLURMCluster", "--cluster-options", f"@{options}"]
    env = {**prefect.env, "SIGNSPLIT_TRACEBACK": "1", "HOME": str(collection.folder)}
    result = signsplit("run", edges, "--out", collection.out, *arguments, env=env)
    assert result.status == 2
    assert ("absent" if fault == "input" else "'token'") in result.err.splitlines()[-1]
    run = prefect.run_into(collection.out)
    logs = prefect.find("logs", logs={"flow_run_id": {"any_": [run["id"]]}})
    assert "Traceback" in str(logs)
    assert "hush" not in f"{run} {logs} {result.err}"


def test_passwords_in_parameters_are_not_recorded():
    from signsplit_flows import partition_graphs

    given = {"inputs": ["sftp://me:hush@host/edges"], "cluster_options": {"token": "hush"}}
    assert partition_graphs.serialize_parameters(given) == {
        "inputs": ["sftp://me@host/edges"],
        "cluster_options": {"token": "***"},
    }
