import gzip
import hashlib
import json
import stat
import subprocess
import sys
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from forewarn.base.directories import get_data_directory
from forewarn.cli.main import main
from forewarn.records import download
from forewarn.records.sources import get_synced_directory
from tests import prerequisites
from tests.cli.support import COMMAND, make_project
from tests.records.support import load_active_records, make_record

MANIFEST, LISTING, GAUGES = (
    "/data/manifest.json",
    "/data/repos.json",
    "/data/repos/Acme/Gauges.json",
)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        host, path = self.server, urlsplit(self.path).path
        host.requests.append(self.path)
        host.logins.append(self.headers["Authorization"])
        if faults := host.faults.get(path):
            return faults.pop(0)(self)
        if path not in host.files:
            return self.send_reply(404)
        tag = f'"{hashlib.sha256(host.files[path]).hexdigest()}"'
        if self.headers["If-None-Match"] == tag:
            host.unchanged.append(path)
            return self.send_reply(304)
        headers = {"ETag": tag, "Content-Encoding": "gzip"}
        return self.send_reply(200, gzip.compress(host.files[path]), headers)

    def send_reply(self, status, body=b"", headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class MockHost(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.faults = {}, {}
        self.requests, self.unchanged, self.logins = [], [], []
        self.stopped = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def publish_dataset(self, text, others=("acme/dials", "acme/unused")):
        repos = {"Acme/Gauges": [make_record(documentation=text)]}
        repos |= {name: [make_record(name, repo=name)] for name in others}
        listing = [{"repo": name, "errorCount": len(records)} for name, records in repos.items()]
        self.files = {
            f"/data/repos/{name}.json": json.dumps(r).encode() for name, r in repos.items()
        }
        self.files[LISTING] = json.dumps(
            [entry | {"analyzedAt": text} for entry in listing]
        ).encode()
        files = {"repos": {"sha256": hashlib.sha256(self.files[LISTING]).hexdigest()}}
        manifest = {"schemaVersion": 2, "datasetVersion": text, "files": files}
        self.files[MANIFEST] = json.dumps(manifest).encode()
        self.requests.clear()

    def handle_error(self, *_):
        """Ignore the error, since several tests disconnect the client."""


def make_responder(*arguments):
    return lambda handler: handler.send_reply(*arguments)


def stall_response(handler):
    handler.server.stopped.wait(20)


def send_endless_body(handler):
    handler.send_reply(200, headers={"Content-Length": None})
    while not handler.server.stopped.wait(0.01):
        handler.wfile.write(b" ")


@pytest.fixture
def host(monkeypatch):
    for name in ("http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with MockHost() as server:
        server.publish_dataset("first")
        yield server
        server.stopped.set()
        server.shutdown()


@pytest.fixture
def delays(monkeypatch):
    recorded = []
    monkeypatch.setattr(download.time, "sleep", recorded.append)
    return recorded


@pytest.fixture
def sync(host, tmp_path, monkeypatch, capsys, delays):
    monkeypatch.chdir(make_project(tmp_path))

    def run_sync(*options):
        status = main(["records", "sync", "--url", host.url, *options])
        return status, "".join(capsys.readouterr())

    return run_sync


@pytest.fixture
def documentation_loader(tmp_path):
    return lambda: load_active_records(tmp_path)["r1"].documentation


def test_only_dependencies_and_named_repositories_are_fetched(host, sync, tmp_path):
    status, output = sync("--repo", "ACME/dials")
    assert status == 0
    assert "will see the name" in output
    assert "Acme/Gauges: 1 record, updated" in output
    assert host.requests == [MANIFEST, LISTING, "/data/repos/acme/dials.json", GAUGES]
    assert not load_active_records(tmp_path)["r1"].risky
    status, output = sync("--repo", "acme/unknown")
    assert (status, "no records for acme/unknown" in output) == (2, True)


def test_dry_run_makes_no_request(host, sync):
    assert "acme/gauges\n" in sync("--dry-run")[1]
    assert host.requests == []


def test_only_changed_files_are_downloaded_again(host, sync, documentation_loader):
    sync("--repo", "acme/dials")
    host.requests.clear()
    assert "1 record, unchanged" in sync()[1]
    assert host.requests == host.unchanged == [MANIFEST]
    host.publish_dataset("second")
    sync("--repo", "acme/dials")
    assert (documentation_loader(), host.unchanged[-1]) == ("second", "/data/repos/acme/dials.json")


@pytest.mark.parametrize("pattern", ["*.jsonl", ".state.json"])
def test_corrupt_stored_file_is_repaired(sync, documentation_loader, pattern):
    sync()
    next(get_synced_directory().rglob(pattern)).write_text("{")
    assert (sync()[0], documentation_loader()) == (0, "first")


def test_stale_listing_keeps_stored_records(host, sync, documentation_loader):
    old = host.files[LISTING]
    host.faults[LISTING] = [make_responder(200, b"[]")]
    status, output = sync()
    assert (status, "try again later" in output) == (2, True)
    sync()
    host.publish_dataset("second")
    host.faults[LISTING] = [make_responder(200, old)]
    status, output = sync()
    assert (status, "are kept" in output, documentation_loader()) == (0, True, "first")
    assert (sync()[0], documentation_loader()) == (0, "second")


FAULTS = {
    "404": (make_responder(404), 1),
    "503": (make_responder(503), 4),
    "429": (make_responder(429), 4),
    "pause of 3600": (make_responder(429, b"", {"Retry-After": "3600"}), 1),
    "cut short": (make_responder(200, b"[", {"Content-Length": 99}), 4),
    "was cut short": (
        make_responder(200, gzip.compress(b"[]")[:-9], {"Content-Encoding": "gzip"}),
        4,
    ),
    "Not a gzipped file": (make_responder(200, b"[]", {"Content-Encoding": "gzip"}), 1),
    "answered 302": (make_responder(302, b"", {"Location": GAUGES}), 11),
    "pause of 86400": (make_responder(503, b"", {"Retry-After": "86400"}), 1),
    "not a complete JSON list": (make_responder(200, json.dumps([make_record()])[:-1].encode()), 1),
    "holds no record": (make_responder(200, b"[]"), 1),
    "repo: not": (make_responder(200, json.dumps([make_record(repo="other/repo")]).encode()), 1),
    "over the limit": (make_responder(200, b"", {"Content-Length": 10**12}), 1),
    "limit of 1 MB": (
        make_responder(200, gzip.compress(b" " * 2**21), {"Content-Encoding": "gzip"}),
        1,
    ),
    "refusing a redirect": (make_responder(302, b"", {"Location": "ftp://127.0.0.1/"}), 1),
    "without response": (lambda _: None, 4),
    "timed out": (stall_response, 4),
    "timed out (": (send_endless_body, 4),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_host_error_is_reported_and_keeps_stored_records(
    host, sync, documentation_loader, monkeypatch, cause
):
    sync()
    host.publish_dataset("second")
    fault, attempts = FAULTS[cause]
    host.faults[GAUGES] = [fault] * attempts
    monkeypatch.setattr(download, "MAX_BYTES", 2**20)
    monkeypatch.setattr(download, "_TIMEOUTS_PER_FILE", 1)
    status, output = sync("--timeout", "0.3" if "timed" in cause else "20")
    assert (status, documentation_loader(), host.requests.count(GAUGES)) == (2, "first", attempts)
    assert cause in output
    assert (sync()[0], documentation_loader()) == (0, "second")


def test_retry_after_header_is_honoured(host, sync, documentation_loader, delays):
    host.faults[GAUGES] = [make_responder(429, b"", {"Retry-After": "7"}), make_responder(500)]
    assert (sync()[0], documentation_loader(), delays) == (0, "first", [7, 1])


def test_rate_limit_stops_further_requests(host, sync):
    host.faults["/data/repos/acme/dials.json"] = [make_responder(429)] * 4
    assert sync("--repo", "acme/dials")[0] == 2
    assert GAUGES not in host.requests


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [(b"<html>", "not in ErrLookup's format"), (b'{"schemaVersion": 3}', "schema version 3")],
)
def test_invalid_manifest_is_reported(host, sync, manifest, cause):
    host.files[MANIFEST] = manifest
    status, output = sync()
    assert (status, cause in output) == (2, True)


def test_invalid_record_is_skipped(host, sync, documentation_loader):
    host.files[GAUGES] = json.dumps([make_record("bad", tags=1), make_record()]).encode()
    status, output = sync()
    assert (status, "record 1: tags" in output, documentation_loader()) == (
        0,
        True,
        "Gauges stop at ten.",
    )


def test_repository_name_cannot_traverse_paths(host, sync):
    names = ["../..", "acme/..", "acme/../../x", "/etc/x", "a\\b/c"]
    host.publish_dataset("first", names)
    assert sync()[0] == 0
    assert host.requests == [MANIFEST, LISTING, GAUGES]
    assert len({path.parent for path in get_data_directory().rglob("*") if path.is_file()}) == 1
    assert [sync("--repo", name)[0] for name in names] == [2] * len(names)


def test_http_proxy_is_used(host, sync, documentation_loader, monkeypatch):
    monkeypatch.setenv("http_proxy", host.url)
    proxied_url = f"http://127.0.0.2:{host.server_port}"
    assert (sync("--url", proxied_url)[0], documentation_loader()) == (0, "first")
    assert host.requests[0] == proxied_url + MANIFEST


def test_proxy_login_is_sent_and_no_proxy_bypasses_proxy(host, sync, monkeypatch):
    logins = []

    def record_login(handler):
        logins.append(handler.headers["Proxy-Authorization"])
        handler.send_reply(404)

    host.faults[MANIFEST] = [record_login] * 2
    monkeypatch.setenv("http_proxy", f"team:hunter@127.0.0.1:{host.server_port}")
    sync()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    sync()
    assert logins == ["Basic dGVhbTpodW50ZXI=", None]
    assert host.requests == [host.url + MANIFEST, MANIFEST]


def test_redirect_is_followed_without_login(host, sync, documentation_loader):
    host.files["/moved.json"] = host.files[GAUGES]
    host.faults[GAUGES] = [make_responder(302, b"", {"Location": "/moved.json"})]
    assert sync("--url", host.url.replace("//", "//team:hunter@"))[0] == 0
    assert (documentation_loader(), host.requests[-1], host.logins[-1]) == (
        "first",
        "/moved.json",
        None,
    )


def test_login_is_sent_but_never_printed_or_stored(host, sync):
    status, output = sync("--url", host.url.replace("//", "//team:hunter@"))
    assert (status, set(host.logins)) == (0, {"Basic dGVhbTpodW50ZXI="})
    assert "hunter" not in output + str(list(get_data_directory().rglob("*")))


def test_killing_sync_keeps_stored_records(host, sync, documentation_loader):
    sync()
    host.publish_dataset("second")
    started = threading.Event()

    def send_partial_body(handler):
        handler.send_reply(
            200, host.files[GAUGES][:40], {"Content-Length": len(host.files[GAUGES])}
        )
        started.set()
        stall_response(handler)

    host.faults[GAUGES] = [send_partial_body]
    with subprocess.Popen([*COMMAND, "records", "sync", "--url", host.url]) as process:
        assert started.wait(60)
        process.kill()
    assert documentation_loader() == "first"
    assert (sync()[0], documentation_loader()) == (0, "second")


def test_errlookup_export_syncs_from_static_file_server(host, sync, tmp_path):
    directory = prerequisites.require_errlookup_directory()
    host.RequestHandlerClass = partial(SimpleHTTPRequestHandler, directory=directory)
    options = "--url", f"{host.url}/host/", "--repo", "huggingface/candle"
    assert "huggingface/candle: 1 record, updated" in sync(*options)[1]
    assert load_active_records(tmp_path)["8b7f689c8b2bef2b"].background_tag == "dtype-not-supported"
    assert "huggingface/candle: 1 record, unchanged" in sync(*options)[1]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes")
def test_updated_files_keep_their_mode(host, sync):
    sync()
    paths = [path for path in get_synced_directory().rglob("*") if path.is_file()]
    for path in paths:
        path.chmod(0o600)
    host.publish_dataset("second")
    assert "updated" in sync()[1]
    assert [stat.S_IMODE(path.stat().st_mode) for path in paths] == [0o600] * 2
