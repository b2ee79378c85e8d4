"""Run small programs against the real libraries, and require that the models agree.

A program is a few lines that leave a value in `result`. It may call `hidden(value)` for a value
that the evaluator cannot know, and `hidden_int(n)` for one of which it knows only the type.
"""

import ast
import json
import subprocess
import tempfile
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from forewarn.base.types import Document
from forewarn.project.settings import Settings
from forewarn.service.workspace import Workspace
from tests import prerequisites

HELPERS = """\
import os
def hidden(value): return [value][os.getpid() * 0]
def hidden_int(value): return int(hidden(value))
"""

# The model of `open` repeats a known mode in its error, so a finding reports the claimed value.
PROBE = 'open("", "=" + repr({}))\n'
PROBE_MESSAGE_PREFIX = "invalid mode: "

RUNNER = """
import json, sys, warnings
warnings.simplefilter("ignore")

def probes(name, value, depth=0):
    kind = type(value)
    yield f"type({name}).__name__"
    if value is None or kind in (bool, int, float, str):
        yield name
    elif isinstance(value, (tuple, list)):
        yield f"len({name})"
        for position in range(min(len(value), 4) if depth < 2 else 0):
            yield from probes(f"{name}[{position}]", value[position], depth + 1)
    elif hasattr(value, "shape") and not isinstance(value, type):
        yield f"len({name}.shape)"
        yield from (f"{name}.shape[{axis}]" for axis in range(len(value.shape)))
        if hasattr(value, "dtype"):
            yield f"str({name}.dtype)"
        if kind.__module__.startswith("torch"):
            yield from (f"{name}.{part}" for part in ("device.type", "requires_grad"))
            yield f"{name}.is_contiguous()"
        elif kind.__name__ == "DataFrame":
            yield f"{name}.columns.tolist()"
            yield from (f"str({name}[{each!r}].dtype)" for each in value.columns.tolist()[:3])
        elif hasattr(value, "tolist") and 0 < getattr(value, "size", 0) <= 32:
            yield f"{name}.tolist()"

prelude, programs = json.load(sys.stdin)
report, sys.stdout = sys.stdout, sys.stderr
shared, outcomes = {}, []
exec(prelude, shared)
for program in programs:
    scope, facts = dict(shared), {}
    try:
        exec(program, scope)
    except Exception as error:
        names = [each.__name__ for each in type(error).__mro__]
        outcomes.append({"error": names, "message": str(error)})
        continue
    for probe in probes("result", scope["result"]) if "result" in scope else ():
        try:
            facts[probe] = repr(eval(probe, scope))
        except Exception:
            pass
    outcomes.append({"facts": facts})
json.dump(outcomes, report)
"""


@dataclass
class ComparisonResult:
    """Counts of decided errors and facts, so that a test can reject a model that claims nothing."""

    error_count: int = 0
    caught_count: int = 0
    fact_count: int = 0
    claimed_count: int = 0
    wrong: list = field(default_factory=list)
    missed: list = field(default_factory=list)
    unclaimed: list = field(default_factory=list)
    # Predicted with the right class, but with a message that differs from the library's.
    reworded: list = field(default_factory=list)


@cache
def _get_workspace():
    directory = tempfile.TemporaryDirectory()
    root = Path(directory.name)
    return (
        directory,
        root,
        Workspace(root, Settings(python=str(prerequisites.require_large_python()))),
    )


def run_programs(prelude, programs):
    """Return the actual outcome of each of `programs`, run after `prelude`."""
    process = subprocess.run(
        [prerequisites.require_large_python(), "-c", RUNNER],
        input=json.dumps([HELPERS + prelude, programs]),
        capture_output=True,
        text=True,
        check=False,
    )
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout)


def get_certain_findings(text):
    _, root, workspace = _get_workspace()
    findings = workspace.check_document(Document(str(root / "program.py"), text))
    return sorted((f for f in findings if f.certainty == "certain"), key=lambda f: f.call.line)


def compare_programs(prelude, programs):
    comparison = ComparisonResult()
    for program, outcome in zip(programs, run_programs(prelude, programs), strict=True):
        text = f"{HELPERS}{prelude}\n{program}\n"
        if "error" in outcome:
            _compare_error(comparison, program, outcome, get_certain_findings(text))
        else:
            _compare_facts(comparison, program, text, outcome["facts"])
    return comparison


def _compare_error(comparison, program, outcome, findings):
    comparison.error_count += 1
    actual = f"{outcome['error'][0]}: {outcome['message']}"
    if not findings:
        comparison.missed.append(f"{program}\n  raises {actual}")
        return
    claim = (
        f"{program}\n  claimed {findings[0].error_class}: {findings[0].message}\n  raises {actual}"
    )
    if findings[0].error_class not in outcome["error"]:
        comparison.wrong.append(claim)
        return
    comparison.caught_count += 1
    if findings[0].message.strip() != outcome["message"].strip():
        comparison.reworded.append(claim)


def _compare_facts(comparison, program, text, facts):
    first = text.count("\n") + 1
    pending = dict(enumerate(facts, first))
    comparison.fact_count += len(facts)
    for finding in get_certain_findings(text + "".join(map(PROBE.format, facts))):
        probe = pending.pop(finding.call.line, None)
        if probe is None or not finding.message.startswith(PROBE_MESSAGE_PREFIX):
            claim = f"{finding.error_class}: {finding.message}"
            comparison.wrong.append(f"{program}\n  claimed {claim}\n  but {probe or 'it'} runs")
        elif not finding.message.endswith("…"):
            comparison.claimed_count += 1
            claim = ast.literal_eval(finding.message.removeprefix(PROBE_MESSAGE_PREFIX))[1:]
            if claim.replace("-0.0", "0.0") != facts[probe].replace("-0.0", "0.0"):
                comparison.wrong.append(f"{program}\n  {probe}: claimed {claim}, is {facts[probe]}")
    if pending:
        comparison.unclaimed.append(f"{program}\n  {', '.join(pending.values())}")


def assert_agreement(prelude, programs, *, min_caught=0.5, min_claimed=0.5):
    """Fail on a wrong claim, or if the decided fraction of errors or facts is below its minimum."""
    comparison = compare_programs(prelude, list(dict.fromkeys(programs)))
    assert not comparison.wrong, f"{len(comparison.wrong)} wrong:\n" + "\n".join(
        comparison.wrong[:20]
    )
    assert comparison.caught_count >= min_caught * comparison.error_count, "\n".join(
        comparison.missed[:20]
    )
    assert comparison.claimed_count >= min_claimed * comparison.fact_count, "\n".join(
        comparison.unclaimed[:20]
    )
    return comparison
