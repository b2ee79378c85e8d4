"""Fixtures that the tests of the server and of the editors share."""

import hashlib
import json
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.lsp import sample_library
from tests.lsp.editor import FOREWARN_COMMAND


@pytest.fixture(scope="session")
def bytecode_directory(tmp_path_factory):
    return tmp_path_factory.getbasetemp() / "bytecode"


@pytest.fixture(autouse=True)
def bytecode_cache(bytecode_directory, monkeypatch):
    """Share compiled bytecode: every test starts a server, which would recompile its imports."""
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(bytecode_directory))


@pytest.fixture(scope="session")
def shared_environment(tmp_path_factory):
    return sample_library.Environment.create(tmp_path_factory.mktemp("environment") / ".venv")


@pytest.fixture
def environment(shared_environment, isolated_directories, bytecode_cache):
    """The shared environment, indexed once so that no server indexes the standard library again."""
    indexed = shared_environment.directory / "indexed"
    if not indexed.exists():
        command = [*FOREWARN_COMMAND, "index", "--python", shared_environment.directory]
        subprocess.run(command, check=True, cwd=shared_environment.directory.parent)
        indexed.touch()
    return shared_environment


@pytest.fixture
def project(tmp_path, environment):
    setting = f"python = {json.dumps(str(environment.directory))}\n"
    return sample_library.write_file(tmp_path / "my project" / "forewarn.toml", setting).parent


@pytest.fixture
def host(tmp_path, monkeypatch):
    """An HTTP server for records, on loopback."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    data, listing = tmp_path / "host" / "data", json.dumps([{"repo": "pottery/kiln"}])
    files = {"repos": {"sha256": hashlib.sha256(listing.encode()).hexdigest()}}
    manifest = {"schemaVersion": 2, "datasetVersion": "1", "files": files}
    sample_library.write_file(data / "manifest.json", json.dumps(manifest))
    sample_library.write_file(data / "repos.json", listing)
    sample_library.write_file(
        data / "repos" / "pottery" / "kiln.json", json.dumps([sample_library.WET_CLAY_RECORD])
    )

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            server.requested_paths.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=data.parent)) as server:
        server.requested_paths, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
