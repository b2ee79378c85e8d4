"""Each starter record for numpy and pandas describes what its scenario really raises."""

import json
import re

import pytest

from tests import prerequisites
from tests.models import differential

PRELUDE = "import io\nimport numpy as np\nimport pandas as pd\n"
RECORDS = [
    record
    for library in ("numpy", "pandas")
    for record in json.loads((prerequisites.REPO / "seeds" / f"{library}-native.json").read_text())
]


@pytest.fixture(scope="module")
def outcomes():
    results = differential.run_programs(PRELUDE, [record["triggerScenarios"] for record in RECORDS])
    return {record["id"]: outcome for record, outcome in zip(RECORDS, results, strict=True)}


@pytest.mark.parametrize("record", RECORDS, ids=lambda record: record["id"])
def test_actual_error_matches_record(record, outcomes):
    outcome = outcomes[record["id"]]
    pieces = re.split(r"\{\w+\}", record["errorMessage"])
    assert outcome["error"][0] == record["errorClass"]
    assert re.fullmatch(".+".join(map(re.escape, pieces)), outcome["message"].strip(), re.DOTALL)


@pytest.mark.parametrize("record", [r for r in RECORDS if "siteIds" in r], ids=lambda r: r["id"])
def test_finding_includes_record_advice(record):
    (finding,) = differential.get_certain_findings(PRELUDE + record["triggerScenarios"])
    assert finding.error_class == record["errorClass"]
    assert finding.advice.solutions == tuple(record["solutions"])
