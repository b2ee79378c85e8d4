import json
import shlex
import sys


def write_cases(path, *cases):
    path.write_text("".join(json.dumps(case) + "\n" for case in cases))
    return path


def create_finding(path, line, **fields):
    defaults = {"column": 1, "certainty": "certain", "error_class": "ValueError", "message": "bad"}
    return {"path": str(path), "line": line, "site": None, **defaults, **fields}


def create_stub_command(output, exit_status=0):
    """Return a command line that prints `output` as JSON, whatever its arguments."""
    code = f"print({json.dumps(output)!r}); raise SystemExit({exit_status})"
    return shlex.join([sys.executable, "-c", code])
