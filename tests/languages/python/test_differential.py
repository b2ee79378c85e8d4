"""Whenever CPython reaches a call with a certain finding, it must raise the predicted class."""

import itertools
import os
import sys
import types

from tests.languages.python import program_generator
from tests.languages.python.projects import Project

PROGRAM_COUNT = int(os.environ.get("FOREWARN_TEST_PROGRAMS", "150"))


def create_opaque_mutator(fails):
    """Return a function that is opaque to the evaluator and mutates its argument."""
    call_counter = itertools.count()

    def mutate_value(value):
        if value is None and fails:
            raise OSError
        if isinstance(value, list):
            for inner in [item for item in value if isinstance(item, list)] or [value]:
                inner[:] = [0, 1]
        elif isinstance(value, dict):
            value.update(k=0, j=0)
        elif callable(value):
            value(0)
        elif hasattr(value, "value"):
            value.value = value.hidden = value.extra = 0
        elif hasattr(value, "__next__"):
            next(value, None)
        return next(call_counter) < 6

    return mutate_value


def trace_execution(main, arguments):
    """Call `main`; return the executed lines, and the exception class raised on each."""
    reached, raised = set(), {}

    def record_event(frame, event, detail):
        if frame.f_code is not main.__code__:
            return None
        if event == "line":
            reached.add(frame.f_lineno)
        elif event == "exception" and detail[0] not in (StopIteration, GeneratorExit):
            raised[frame.f_lineno] = detail[0].__name__
        return record_event

    previous_trace = sys.gettrace()
    sys.settrace(record_event)
    try:
        main(*arguments)
    except Exception:
        pass
    finally:
        sys.settrace(previous_trace)
    return reached, raised


def test_every_certain_finding_raises_at_runtime(tmp_path, monkeypatch):
    library = types.ModuleType("lib")
    exec(program_generator.LIBRARY, vars(library))
    monkeypatch.setitem(sys.modules, "lib", library)
    project = Project(tmp_path, {"lib.py": program_generator.LIBRARY})
    confirmed, false_positives = 0, {}
    for seed in range(PROGRAM_COUNT):
        text = program_generator.generate_program(seed)
        certain = {f.call.line: f for f in project.check_text(text) if f.certainty == "certain"}
        namespace = {}
        exec(text, namespace)
        for u, v, fails, some in itertools.product(*[(False, True)] * 3, ([], [1], [9, 2, 4])):
            reached, raised = trace_execution(
                namespace["main"], (u, v, create_opaque_mutator(fails), some)
            )
            # Another error may end a loop before the iteration that has the finding.
            may_exit_early = bool(raised.keys() - certain.keys()) or len(certain) > 1
            for line in reached & certain.keys():
                if raised.get(line) == certain[line].error_class:
                    confirmed += 1
                elif not (may_exit_early and line in raised.keys() | find_loop_lines(text)):
                    false_positives[seed] = line
    assert not false_positives, (
        f"{false_positives}\n{program_generator.generate_program(min(false_positives))}"
    )
    assert confirmed > PROGRAM_COUNT


def find_loop_lines(text):
    lines, depths = set(), []
    for number, line in enumerate(text.split("\n"), 1):
        depth = len(line) - len(line.lstrip())
        depths = [loop_depth for loop_depth in depths if loop_depth < depth]
        if line.lstrip().startswith(("for ", "while ")):
            depths.append(depth)
        if depths:
            lines.add(number)
    return lines
