from pathlib import Path

import psutil
import pytest

from forewarn.project.settings import Settings
from forewarn.service import analysis_worker
from forewarn.service.analysis_worker import check_targets, choose_worker_count
from forewarn.service.project_config import ProjectConfig
from forewarn.service.targets import CheckTarget


def create_targets(*names):
    return [CheckTarget(ProjectConfig(Path(), Settings()), name) for name in names]


FAILING_WORKER = """
import os, time
from forewarn.base.worker_process import serve_requests
from forewarn.service.analysis_worker import FileResult, WorkerResponse

def check_target(target):
    if target.path == "dies":
        os._exit(9)
    if target.path == "hangs":
        time.sleep(60)
    return WorkerResponse(FileResult(target.path), [], None)

def main():
    serve_requests(check_target)
"""


@pytest.fixture(autouse=True)
def install_failing_worker(tmp_path, monkeypatch):
    (tmp_path / "failing_worker.py").write_text(FAILING_WORKER)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(analysis_worker, "WORKER_MODULE", "failing_worker")


def collect_problems(*names):
    earlier_children = set(psutil.Process().children())
    results = list(check_targets(create_targets(*names), 2))
    assert sorted(result.path for result in results) == sorted(names)
    assert set(psutil.Process().children()) <= earlier_children
    return {result.path: result.problem for result in results if result.problem}


def test_worker_crash_skips_only_its_file():
    assert collect_problems("a", "dies", *"bcdef") == {
        "dies": "the process checking it died (status 9)"
    }


def test_worker_timeout_skips_only_its_file(monkeypatch):
    monkeypatch.setattr(analysis_worker, "FILE_TIMEOUT_SECONDS", 4)
    assert collect_problems("hangs", "a", "b", "c") == {"hangs": "timed out after 4 seconds"}


def test_only_large_job_starts_workers():
    assert choose_worker_count(create_targets("a", "b")) == 0
    assert choose_worker_count(create_targets(*map(str, range(1000)))) >= 1
