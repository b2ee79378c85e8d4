"""One lookup among 500,000 templates, beside errlookup-mcp on a loopback host. Linux only.

    npm install --prefix PEER @standardbeagle/errlookup-mcp@0.1.2
    python -m benchmarks.matching --python VENV --peer PEER

The templates are those of the environment, multiplied by swapping words at random. Both tools are
timed once started and with their cache filled; forewarn's first lookup includes opening its cache.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from multiprocessing import get_context
from pathlib import Path
from statistics import median, quantiles

from benchmarks.measurement import report_ratio
from forewarn.languages.python.environment.python_environment import find_environment
from forewarn.languages.python.extraction.extractor import PythonSiteExtractor
from forewarn.project.settings import Settings
from forewarn.service.catalog import Catalog

PEER = "node_modules/@standardbeagle/errlookup-mcp/dist/index.js"
RECORDS_PER_FILE = 1000
REAL_TEMPLATES, LOOKUPS, PEER_LOOKUPS = 15_000, 1000, 3


def extract_messages(python, directory):
    messages = {}
    for package in find_environment(directory, python).list_packages():
        extractor = PythonSiteExtractor(package)
        for path in extractor.list_files():
            for site in extractor.extract_sites(path):
                texts = (
                    " ".join("{}".join(template.literals).split())
                    for template in site.templates[:1]
                )
                messages |= dict.fromkeys(text for text in texts if 30 <= len(text) <= 200)
            if len(messages) >= REAL_TEMPLATES:
                return list(messages)
    return list(messages)


def synthesize_messages(messages, count):
    rng = random.Random(1)
    vocabulary = [word for message in messages for word in message.split() if word.isalpha()]
    generated = dict.fromkeys(messages[:count])
    while len(generated) < count:
        words = rng.choice(messages).split()
        for _ in range(3):
            words[rng.randrange(len(words))] = rng.choice(vocabulary)
        generated[" ".join(words)] = None
    return list(generated)


def write_inputs(messages, directory):
    """Write `messages` as record files for forewarn, and as the index that the peer downloads."""
    (directory / "data").mkdir()
    (directory / "records").mkdir()
    errors = []
    for number, message in enumerate(messages):
        pattern = "(.+?)".join(
            re.sub(r"[][.*+?^${}()|\\]", r"\\\g<0>", text) for text in message.split("{}")
        )
        row = {"id": f"{number:016x}", "repo": f"owner/r{number % 500}", "slug": f"e{number}"}
        errors.append(row | {"code": None, "msg": message, "pattern": pattern, "tags": []})
    for start in range(0, len(errors), RECORDS_PER_FILE):
        records = [
            {"id": e["id"], "repo": e["repo"], "errorMessage": e["msg"], "filePath": "src/lib.rs"}
            for e in errors[start : start + RECORDS_PER_FILE]
        ]
        (directory / "records" / f"{start}.json").write_text(json.dumps(records))
    (directory / "data/index.json").write_text(json.dumps({"errors": errors}))
    manifest = {"schemaVersion": 2, "datasetVersion": "1", "files": {}}
    (directory / "data/manifest.json").write_text(json.dumps(manifest))


def get_peak_megabytes(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def time_forewarn(directory, queries):
    catalog = Catalog(directory, Settings(), {})
    seconds, hit_count = [], 0
    for number, message in queries:
        start = time.perf_counter()
        matches = catalog.find_matches(None, message)
        seconds.append(time.perf_counter() - start)
        hit_count += any(match.advice.id == f"{number:016x}" for match in matches)
    return seconds, hit_count, get_peak_megabytes(os.getpid())


def run_in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def time_peer(peer, directory, queries):
    host = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=directory))
    threading.Thread(target=host.serve_forever, daemon=True).start()
    env = os.environ | {
        "ERRLOOKUP_BASE_URL": f"http://127.0.0.1:{host.server_port}",
        "ERRLOOKUP_CACHE_DIR": str(directory / "peer"),
    }
    command = ["node", str(peer / PEER)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=env, **pipes) as server:

        def time_tool_call(tool, **arguments):
            params = {"name": tool, "arguments": arguments}
            request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
            start = time.perf_counter()
            print(json.dumps(request), file=server.stdin, flush=True)
            reply = json.loads(server.stdout.readline())
            if "result" not in reply or reply["result"].get("isError"):
                sys.exit(f"the peer failed: {reply}")
            return time.perf_counter() - start

        time_tool_call("refresh_dataset")
        seconds = [time_tool_call("search_error", message=message) for _, message in queries]
        memory = get_peak_megabytes(server.pid)
        server.terminate()
    host.shutdown()
    return median(seconds), memory


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", required=True, type=os.path.abspath)
    parser.add_argument("--peer", required=True, type=Path)
    parser.add_argument("--templates", type=int, default=500_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        os.environ |= {"FOREWARN_CACHE_DIR": f"{name}/cache", "FOREWARN_DATA_DIR": name}
        messages = synthesize_messages(extract_messages(args.python, directory), args.templates)
        write_inputs(messages, directory)
        numbers = random.Random(2).sample(range(len(messages)), LOOKUPS)
        queries = [(number, messages[number].replace("{}", "42")) for number in numbers]
        (cold_seconds,), _, cold_memory = run_in_new_process(time_forewarn, directory, queries[:1])
        seconds, hit_count, memory = run_in_new_process(time_forewarn, directory, queries)
        with (directory / "records/0.json").open("a") as file:
            file.write("\n")
        (update_seconds,), _, _ = run_in_new_process(time_forewarn, directory, queries[:1])
        reworded = [(n, "Oops " + text.replace(" ", " very ", 1)) for n, text in queries]
        similar = run_in_new_process(time_forewarn, directory, reworded)[0]
        peer_seconds, peer_memory = time_peer(args.peer, directory, queries[:PEER_LOOKUPS])
    print(f"filling forewarn's cache, once: {cold_seconds:.1f} s, {cold_memory:.0f} MB")
    print(f"after a change to one file: {update_seconds:.2f} s")
    print(f"errlookup-mcp: {peer_seconds:.2f} s, {peer_memory:.0f} MB")
    for label, value, goal in (
        ("first lookup", seconds[0], 1 / 1000),
        ("p50", median(seconds), 1 / 6000),
        ("p99", quantiles(seconds, n=100)[-1], 1 / 1000),
        ("reworded, p50", median(similar), 1 / 1000),
    ):
        report_ratio(
            f"lookup, {label}, {value * 1000:.2f} ms / errlookup-mcp", value / peer_seconds, goal
        )
    report_ratio(f"lookup memory, {memory:.0f} MB / errlookup-mcp", memory / peer_memory, 0.1)
    print(f"found: {hit_count} of {len(queries)}")


if __name__ == "__main__":
    main()
