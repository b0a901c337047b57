"""Which files an input stands for, and what their folders say."""

import decimal
import functools
import http.server
import os
import threading
import uuid
from types import SimpleNamespace

import fsspec
import pyarrow as pa
import pytest

import signsplit
from runs import camps_of, graphs_of, run, write
from signsplit.model.errors import InputError

TRIANGLE = [(1, 2, -1), (2, 3, -1), (1, 3, -1)]
NAMED = [("g", *row) for row in TRIANGLE]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def parquet(tmp_path):
    return write(tmp_path / "sample", NAMED).read_bytes()


@pytest.fixture(params=["local", "s3"])
def root(request, tmp_path):
    return request.getfixturevalue("s3_bucket") if request.param == "s3" else str(tmp_path)


def put(url, content=b""):
    filesystem, path = fsspec.url_to_fs(url, **{} if "://" in url else {"auto_mkdir": True})
    filesystem.pipe_file(path, content)


@pytest.mark.parametrize("given", ["", "exp", "exp/e.parquet", "*/*.parquet"])
def test_a_folder_above_the_input_is_no_column(tmp_path, out, given):
    write(tmp_path / "graph=x/w=5/exp/e.parquet", TRIANGLE, ("source", "target", "score"))
    with pytest.raises(InputError, match="--weight-column"):
        run(tmp_path / "graph=x/w=5" / given, out)
    result = run(tmp_path / "graph=x/w=5" / given, out, weight_column="score")
    assert graphs_of(result)["e"]["frustration"] == 1


def test_a_folder_of_signs_rivals_a_column_of_weights(tmp_path, out):
    write(tmp_path / "in/sign=-1/e.parquet", [(u, v, 2) for u, v, _ in TRIANGLE])
    with pytest.raises(InputError, match="'weight' and 'sign' could each be the weight"):
        run(tmp_path / "in", out)
    assert graphs_of(run(tmp_path / "in", out, weight_column="sign"))["e"]["frustration"] == 1


def test_hive_folders_count_where_the_system_joins_with_backslashes(tmp_path, out, monkeypatch):
    def walk(top, *arguments, walk=os.walk, **options):
        for parent, folders, files in walk(top, *arguments, **options):
            yield top + parent[len(top) :].replace("/", "\\"), folders, files

    def scandir(folder, scandir=os.scandir):
        if not str(folder).startswith(str(tmp_path / "in")):
            return scandir(folder)
        kinds = "name", "is_dir", "is_symlink"
        return [
            SimpleNamespace(path=f"{folder}\\{e.name}", **{k: getattr(e, k) for k in kinds})
            for e in scandir(folder)
        ]

    for name in "ab":
        write(tmp_path / f"in/graph_id={name}/e.parquet", TRIANGLE)
    monkeypatch.setattr(os, "walk", walk)
    monkeypatch.setattr(os, "scandir", scandir)
    assert set(graphs_of(run(tmp_path / "in", out))) == {"a", "b"}


@pytest.mark.parametrize(
    ("log", "name"),
    [
        ("_delta_log/00000000000000000000.json", "Delta Lake"),
        ("metadata/00001-9c1f.metadata.json", "Iceberg"),
        (".hoodie/hoodie.properties", "Hudi"),
    ],
)
def test_a_table_formats_files_are_refused_however_they_are_reached(root, out, parquet, log, name):
    put(f"{root}/lake/t/{log}", b"{}")
    put(f"{root}/lake/t/data/day=1/dead.parquet", parquet)
    for given in ("", "/t", "/t/data", "/*/data/*/*.parquet", "/t/data/day=1/dead.parquet"):
        with pytest.raises(InputError, match=f"lake/t is an? .*{name}.*Export"):
            run(f"{root}/lake{given}", out)


def test_a_link_into_a_table_is_refused_but_a_neighbour_is_read(tmp_path, out):
    write(tmp_path / "t/day=1/e.parquet", NAMED)
    (tmp_path / "t/_delta_log").mkdir()
    (tmp_path / "link").symlink_to("t/day=1")
    with pytest.raises(InputError, match="Delta Lake"):
        run(tmp_path / "link", out)
    write(tmp_path / "plain/e.parquet", NAMED)
    put(f"{tmp_path}/plain/metadata/notes.json", b"{}")
    assert run(tmp_path / "plain", out).graphs["edges"].to_pylist() == [3]


def test_parquet_files_without_the_suffix_are_read(root, out, parquet):
    for name in ("a.parquet", "000000_0", "000001_0.snappy", "part-0.c000", "a.parquet.bak"):
        put(f"{root}/in/{name}", parquet)
    put(f"{root}/in/done")
    assert run(f"{root}/in", out).graphs["edges"].to_pylist() == [12]


@pytest.mark.parametrize("given", ["", "/", "/*", "/**"])
def test_folder_markers_are_no_files(s3_bucket, out, parquet, given):
    s3 = fsspec.filesystem("s3")
    for key in ("in", "in/", "in/sub_$folder$", "in/sub/", "in/e.parquet", "in/e.parquet/"):
        s3.call_s3("put_object", Bucket=s3_bucket.removeprefix("s3://"), Key=key)
    for name in ("sub/a.parquet", "e.parquet/b.parquet"):
        put(f"{s3_bucket}/in/{name}", parquet)
    assert run(f"{s3_bucket}/in{given}", out).graphs["edges"].to_pylist() == [6]


def test_a_plain_web_server_will_do(tmp_path, out):
    write(tmp_path / "e.parquet", NAMED)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        try:
            assert graphs_of(run(f"{url}/e.parquet?a=1", out))["g"]["frustration"] == 1
            with pytest.raises(InputError, match="does not exist"):
                run(f"{url}/absent.parquet?a=1", out)
        finally:
            server.shutdown()


def triangle_of(ids, kind):
    a, b, c = ids
    columns = [pa.array(column, kind) for column in ([c, c, c], [a, b, a], [b, c, c])]
    return pa.table([*columns, [2, -3, 1]], ["graph_id", "source", "target", "weight"])


UUIDS = [uuid.UUID(int=k * 0x0123456789ABCDEF_FEDCBA9876543210) for k in (1, 2, 200)]


@pytest.mark.parametrize(
    ("kind", "stored", "ids"),
    [
        (pa.float64(), [-1.0, 3000.0, 2.0**53 - 1], [-1, 3000, 2**53 - 1]),
        (pa.float32(), [1.0, 2.0, 3.0], [1, 2, 3]),
        (pa.decimal128(9, 0), [1, 2, 3], [1, 2, 3]),
        (pa.decimal128(38, 0), [-200, 2, 2**63 - 1], [-200, 2, 2**63 - 1]),
        (pa.decimal128(38, 10), [1, 0, 300], [1, 0, 300]),
        (pa.decimal128(38, 2), [0, 2**63, 10**30], ["0", str(2**63), str(10**30)]),
        (pa.uuid(), [each.bytes for each in UUIDS], [str(each) for each in UUIDS]),
    ],
)
def test_whole_numbers_and_uuids_are_ids(tmp_path, out, kind, stored, ids):
    table = triangle_of(stored, kind)
    pins = write(tmp_path / "pins.parquet", pa.table({"node": table["target"][:1], "camp": [-1]}))
    result = run(write(tmp_path / "e.parquet", table), out, pins=str(pins))
    assert camps_of(result)[ids[2]][ids[1]] == -1
    assert set(signsplit.partition(table).camps) == set(ids)
    assert graphs_of(result)[ids[2]]["frustration"] == 1
    assert set(camps_of(result)[ids[2]]) == set(ids)


@pytest.mark.parametrize(
    ("kind", "bad"),
    [
        (pa.float64(), 2.5),
        (pa.float64(), 2.0**53),
        (pa.float64(), float("inf")),
        (pa.float32(), 2.0**24),
        (pa.decimal128(10, 2), decimal.Decimal("2.5")),
    ],
)
def test_inexact_numbers_are_no_ids(tmp_path, out, kind, bad):
    with pytest.raises(InputError, match=r"e\.parquet: column 'source' has .*strings"):
        run(write(tmp_path / "e.parquet", triangle_of([1, bad, 3], kind)), out)


@pytest.mark.parametrize("missing", [None, float("nan")])
def test_a_missing_float_id_spoils_its_graph_alone(tmp_path, out, missing):
    rows = [("good", 1.0, 2.0, -1), ("bad", 1.0, missing, -1)]
    graphs = graphs_of(run(write(tmp_path / "e.parquet", rows), out))
    assert (graphs["good"]["status"], graphs["bad"]["status"]) == ("ok", "invalid")
