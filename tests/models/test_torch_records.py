"""Each starter record for torch describes what its scenario really raises."""

import json
import re

import pytest

from tests import prerequisites
from tests.models import differential
from tests.models.torch_programs import PRELUDE

SEEDS = prerequisites.REPO / "seeds"
RECORDS = json.loads((SEEDS / "torch-native.json").read_text())
CUDA = {record["id"]: record for record in json.loads((SEEDS / "torch-cuda.json").read_text())}
ON_CUDA = {
    "torch-two-devices": "torch.ones(2).cuda() + torch.ones(2)",
    "torch-conv-device": "nn.Conv1d(1, 1, 1).cuda()(torch.ones(1, 1, 2))",
    "torch-numpy-on-cuda": "torch.ones(2, device='cuda:0').numpy()",
}


def matches_template(record, message):
    pieces = re.split(r"\{\w+\}", record["errorMessage"])
    return re.fullmatch(".+".join(map(re.escape, pieces)), message.strip(), re.DOTALL)


@pytest.fixture(scope="module")
def outcomes():
    programs = [r[key] for r in RECORDS for key in ("triggerScenarios", "exampleFix") if key in r]
    return dict(zip(programs, differential.run_programs(PRELUDE, programs), strict=True))


@pytest.mark.parametrize("record", RECORDS, ids=lambda record: record["id"])
def test_error_matches_record_and_fix_runs(record, outcomes):
    outcome = outcomes[record["triggerScenarios"]]
    assert outcome["error"][0] == record["errorClass"]
    assert matches_template(record, outcome["message"])
    assert "error" not in outcomes.get(record.get("exampleFix"), {})


LINKED_RECORDS = [(record, record["triggerScenarios"]) for record in RECORDS if "siteIds" in record]
LINKED_RECORDS += [(CUDA[name], program) for name, program in ON_CUDA.items()]


@pytest.mark.parametrize(
    ("record", "program"), LINKED_RECORDS, ids=[record["id"] for record, _ in LINKED_RECORDS]
)
def test_finding_includes_record_advice(record, program):
    (finding,) = differential.get_certain_findings(PRELUDE + program)
    assert finding.error_class == record["errorClass"]
    assert matches_template(record, finding.message)
    assert finding.advice.solutions == tuple(record["solutions"])
