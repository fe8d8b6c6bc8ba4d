"""What is particular to S3: pages, markers, reads in flight, and faults between the client and the server."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from kds_platform.errors import PermanentError, TransientError, UsageError
from kds_platform.storage import Stores, s3
from kds_platform_tests.servers.proxy import aws_error, cut_short, faulty_proxy, flip_a_bit


@pytest.fixture
def bucket(aws):
    return aws.new_bucket()


@pytest.fixture
def direct(bucket):
    store = Stores().folder(f"s3://{bucket}/acme/")
    store.write("a.json", b'{"total": 1}')
    return store


@pytest.fixture
def proxy(aws, direct, monkeypatch):
    with faulty_proxy(aws.port) as proxy:
        monkeypatch.setenv("AWS_ENDPOINT_URL", proxy.url)
        monkeypatch.setenv("AWS_MAX_ATTEMPTS", "2")
        yield proxy


@pytest.fixture
def proxied(direct, proxy):
    return Stores().folder(direct.uri())


def test_listing_and_deleting_go_past_the_first_page(direct):
    names = [f"many/{number:04}" for number in range(1005)]
    with ThreadPoolExecutor(4) as writers:
        list(writers.map(lambda name: direct.write(name, b""), names))
    assert [each.key for each in direct.objects("many")] == names
    direct.delete("many")
    assert direct.objects("many") == []


def test_folder_markers_are_passed_over_and_a_doubled_slash_is_kept(aws, bucket, direct):
    for key, body in {"acme/": b"", "acme/d/": b"", "acme/d//b.json": b"{}"}.items():
        aws.client("s3").put_object(Bucket=bucket, Key=key, Body=body)
    assert [each.key for each in direct.objects()] == ["a.json", "d//b.json"]


def test_a_whole_bucket_is_a_store(bucket, direct):
    store, key = Stores().object(f"s3://{bucket}")
    assert [each.key for each in store.objects(key)] == ["acme/a.json"]


def test_many_reads_are_in_flight_at_once(direct, proxy, proxied):
    all_arrived = threading.Barrier(32, timeout=60)
    proxy.faults += [lambda answer: (all_arrived.wait(), answer)[1]] * 32
    assert list(proxied.read_listed(direct.objects() * 32)) == [b'{"total": 1}'] * 32
    assert not all_arrived.broken


@pytest.mark.parametrize(("size", "most_ahead"), [(1, 200), (30_000_000, 3)])
def test_reading_ahead_is_bounded_in_number_and_in_bytes(direct, size, most_ahead):
    waiting = iter([direct.stat("a.json")._replace(size=size)] * 1000)
    next(direct.read_listed(waiting))
    assert len(list(waiting)) >= 1000 - most_ahead


@pytest.fixture
def helpers(monkeypatch):
    """Every read of a list has one helper, ready from the start. These are their processes."""
    processes = []

    class ReadyHelper(s3.Helper):
        def __init__(self, uri):
            super().__init__(uri)
            assert self.is_ready.wait(60)
            processes.append(self._process)

    monkeypatch.setattr(s3, "Helper", ReadyHelper)
    monkeypatch.setattr(s3, "_OBJECTS_WORTH_A_HELPER", 1)
    monkeypatch.setattr(s3, "_MAX_HELPERS", 1)
    return processes


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_helper_shares_the_reads_and_its_death_loses_none(direct, helpers, monkeypatch, is_killed):
    contents = [b"", *(b"%d" % number * 500 for number in range(1, 20))]
    for number, content in enumerate(contents):
        direct.write(f"many/{number:02}", content)
    own_reads, read = [], direct.read_as_listed
    monkeypatch.setattr(direct, "read_as_listed", lambda listed: own_reads.append(listed) or read(listed))
    reading = direct.read_listed(direct.objects("many") * 12)
    first = next(reading)
    if is_killed:
        helpers[0].kill()
    assert [first, *reading] == contents * 12
    assert 0 < len(own_reads) < len(contents) * 12
    assert helpers[0].returncode is not None


def test_a_fault_that_a_helper_meets_is_told_as_any_other(direct, helpers):
    listed = direct.objects()
    direct.write("a.json", b'{"total": 2}')
    with pytest.raises(PermanentError, match=r"SOURCE_CHANGED.*acme/a.json"):
        list(direct.read_listed(listed))


def test_a_helper_ends_with_the_process_that_started_it(direct, helpers):
    with closing(s3.Helper(direct.uri())):
        helpers[0].stdin.close()
        assert helpers[0].wait(60) == 0


@pytest.mark.parametrize("fault", [aws_error(503, "SlowDown"), cut_short, flip_a_bit])
def test_one_fault_is_ridden_out(direct, proxy, proxied, fault):
    proxy.faults.append(fault)
    assert list(proxied.read_listed(direct.objects())) == [b'{"total": 1}']
    assert len(proxy.paths) == 2


@pytest.mark.parametrize(
    ("fault", "cause"), [(aws_error(503, "SlowDown"), "SlowDown"), (cut_short, "connection"), (flip_a_bit, "checksum")]
)
def test_a_lasting_fault_is_transient(proxy, proxied, fault, cause):
    proxy.faults += [fault] * 10
    with pytest.raises(TransientError, match=f"STORAGE_UNAVAILABLE.*acme/a.json.*{cause}"):
        proxied.read("a.json")


def test_a_server_that_has_gone_is_transient(proxy, proxied):
    proxy.shutdown()
    proxy.server_close()
    with pytest.raises(TransientError, match="STORAGE_UNAVAILABLE"):
        proxied.objects()


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        ("AccessDenied", "ACCESS_DENIED"),
        ("InvalidAccessKeyId", "AWS_NOT_CONFIGURED"),
        ("InvalidObjectState", "ARCHIVED"),
    ],
)
def test_a_refusal_is_permanent_and_names_the_object(proxy, proxied, answer, code):
    proxy.faults.append(aws_error(403, answer))
    with pytest.raises(UsageError, match=f"{code}: Could not read s3://.*/acme/a.json"):
        proxied.read("a.json")


def test_a_missing_bucket_is_never_taken_for_an_empty_one(aws, tmp_path):
    store, file = Stores().folder("s3://no-such-bucket/acme"), tmp_path / "file"
    file.touch()
    for use in (store.objects, lambda: store.stat("a"), lambda: store.read("a"), lambda: store.move_in("a", file)):
        with pytest.raises(UsageError, match=r"RESOURCE_NOT_FOUND.*no-such-bucket.*NoSuchBucket"):
            use()
    assert file.exists()


def test_missing_credentials_name_the_variables(direct, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with pytest.raises(UsageError, match=r"AWS_NOT_CONFIGURED.*AWS_PROFILE"):
        Stores().folder(direct.uri()).objects()
