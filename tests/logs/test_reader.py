import json
import random
import re
import tracemalloc
from datetime import datetime, timedelta
from itertools import combinations
from pathlib import Path

import pytest

from forewarn.base.trace import parse_execution_count
from forewarn.logs import prefilter, reader
from forewarn.logs.formats.messages import MAX_MESSAGE_LINES
from forewarn.logs.reader import OutputReader
from tests.logs.samples import (
    ANYHOW,
    JAVA,
    KILN_FAILURE,
    SAMPLES,
    TRACEBACK,
    format_location,
    parse_chunks,
    summarize_log,
)

INFO_LINE = "2027-03-01 10:00:00 INFO step 7 loss=0.25\n"


def get_timestamp(index):
    return datetime(2027, 3, 1, 9, 59, 58) + timedelta(milliseconds=370 * index)


PREFIXES = {
    "kubectl": lambda n: (
        f"[pod/shop-7d9f8c6b5d-x2kqp/app] {get_timestamp(n).isoformat('T', 'microseconds')}Z "
    ),
    "journal": lambda n: f"{get_timestamp(n):%b %d %H:%M:%S} gpu-01 python3[4412]: ",
    "compose": lambda n: "shop-1  | ",
    "buildkit": lambda n: f"#12 {n * 3.7:.3f} ",
    "numbered": lambda n: f"{n * 0.4:.1f}s\t{n + 95}\t",
    "mpirun": lambda n: "[1,3]<stderr>:",
    "nested": lambda n: "shop-1  | \x1b[36m[rank2]:\x1b[0m ",
}


def add_prefix(log, prefix):
    return "".join(prefix(n) + line for n, line in enumerate(log.splitlines(keepends=True)))


def wrap_lines(log, width):
    rows = (line[i : i + width] for line in log.splitlines() for i in range(0, len(line), width))
    return "\n".join(rows) + "\n"


@pytest.mark.parametrize("name", SAMPLES)
def test_format_is_parsed(name):
    log, expected = SAMPLES[name]
    assert summarize_log(log) == expected
    assert summarize_log(log.replace("\n", "\r\n")) == expected
    assert summarize_log("\ufeff" + log.rstrip("\n")) == expected
    assert summarize_log(INFO_LINE * 300 + log + INFO_LINE * 300) == expected


@pytest.mark.parametrize("launcher", PREFIXES)
def test_format_is_parsed_with_launcher_prefix(launcher):
    for log, expected in SAMPLES.values():
        if any(frame for _, _, frame in expected):
            assert (
                summarize_log(add_prefix(f"{INFO_LINE * 2}{log}", PREFIXES[launcher])) == expected
            )


def test_format_is_parsed_from_json_records():
    for log, expected in SAMPLES.values():
        lines = log.splitlines(keepends=True)
        assert summarize_log("\n".join(json.dumps({"log": line}) for line in lines)) == expected
        assert (
            summarize_log(json.dumps({"level": "error", "detail": {"text": "x\n" + log}}))
            == expected
        )


@pytest.mark.parametrize(
    "line",
    [
        f"level=error exception={json.dumps(TRACEBACK.rstrip())} user=7",
        f"event='failed' exception={TRACEBACK.rstrip()!r}",
        "Mar  1 10:00:00 host shop: " + TRACEBACK.rstrip().replace("\n", "#012"),
        json.dumps(
            {
                "errorType": "ValueError",
                "errorMessage": KILN_FAILURE[1],
                "stackTrace": ['  File "/srv/shop/kiln.py", line 9, in fire\n    check()\n'],
            }
        ),
    ],
)
def test_single_line_traceback_is_parsed(line):
    assert summarize_log(line) == [KILN_FAILURE]


def test_unindented_log_is_parsed():
    flat = "".join(line.lstrip() for line in TRACEBACK.splitlines(keepends=True))
    assert (
        summarize_log(flat)
        == summarize_log(add_prefix(flat, PREFIXES["journal"]))
        == [KILN_FAILURE]
    )


def test_no_break_spaces_are_normalized():
    assert summarize_log(TRACEBACK.replace(" ", "\xa0")) == [KILN_FAILURE]


@pytest.mark.parametrize("escape", ["\x1b", "^["])
def test_colour_escapes_are_stripped_from_message_and_source(escape):
    coloured = re.sub(r"\w+Error|glaze", rf"{escape}[1;35m\g<0>{escape}[0m", TRACEBACK)
    assert parse_chunks(coloured + INFO_LINE * 300) == parse_chunks(TRACEBACK + INFO_LINE * 300)
    bare_error = f"{escape}[31mValueError{escape}[m: too hot\n"
    assert summarize_log(bare_error + INFO_LINE * 300) == [("ValueError", "too hot", None)]


def test_regex_in_message_is_not_stripped_as_colour_escape():
    assert summarize_log("ValueError: no match for ^[[:digit:]]+m\n") == [
        ("ValueError", "no match for ^[[:digit:]]+m", None)
    ]


def test_double_spaced_log_is_parsed():
    assert summarize_log(TRACEBACK.replace("\n", "\n\n")) == [KILN_FAILURE]


def test_progress_bars_and_carriage_returns_are_ignored():
    bars = "".join(f"\rfiring: {n}%|██   | {n}/100 [00:01<00:02, 9.1it/s]" for n in range(99))
    assert summarize_log(bars + TRACEBACK + bars) == [KILN_FAILURE]
    assert summarize_log(TRACEBACK.replace("\n", "\r")) == [KILN_FAILURE]


def test_output_interleaved_with_traceback_is_skipped():
    lines = TRACEBACK.splitlines(keepends=True)
    (trace,) = (
        candidate for candidate in parse_chunks(INFO_LINE.join(lines)) if not candidate.tentative
    )
    assert [frame.line for frame in trace.frames] == [3, 9]
    assert trace.message == KILN_FAILURE[1]


def test_interleaved_ranks_yield_one_failure_per_error():
    rng = random.Random(0)
    logs = {rank: TRACEBACK.replace("1400 d", f"140{rank} d") for rank in range(7, 14)}
    logs[3] = TRACEBACK.replace("ValueError", "TypeError")
    pending = {rank: log.splitlines() for rank, log in logs.items()}
    lines = []
    while unfinished := [rank for rank in pending if pending[rank]]:
        rank = rng.choice(unfinished)
        lines += [f"{rank:2}: {pending[rank].pop(0)}", " 0: Waiting: for the others"]
    failures = summarize_log("\n".join(lines))
    assert sorted(name for name, _, _ in failures) == ["TypeError", "ValueError"]
    assert all(
        re.fullmatch(r"the kiln is too hot: \d+ degrees .* limit", failure[1])
        for failure in failures
    )


def test_rows_are_unwrapped_at_any_width():
    for width in range(24, 82):
        assert summarize_log(wrap_lines(TRACEBACK, width)) == [KILN_FAILURE]


@pytest.mark.parametrize(
    "line",
    [
        json.dumps({"level": "error", "message": "no firing", "exc_info": TRACEBACK}),
        f"level=error exception={TRACEBACK.strip()!r}",
    ],
    ids=["json", "logfmt"],
)
def test_wrapped_single_line_traceback_is_parsed(line):
    for width in range(42, 100):
        assert summarize_log(wrap_lines(f"{INFO_LINE}{line}\n{INFO_LINE}", width)) == [KILN_FAILURE]


def test_equal_length_records_are_not_joined():
    line = f"level=error exception={TRACEBACK.strip()!r}\n"
    assert summarize_log(line * 4 + INFO_LINE) == [KILN_FAILURE]


@pytest.mark.parametrize("width", [40, 57])
def test_wrapped_go_and_rust_panics_are_parsed(width):
    for name, (log, expected) in SAMPLES.items():
        if "goroutine " in log or "panicked at " in log:
            assert (
                summarize_log(wrap_lines(log.expandtabs().replace("\n\n", "\n \n"), width))
                == expected
            ), name


def test_json_stack_takes_error_from_sibling_fields():
    stack = '  File "/srv/shop/kiln.py", line 9, in fire\n    light()\n'
    record = {"error": {"type": "OSError", "message": "no gas", "stack_trace": stack}}
    assert summarize_log(json.dumps(record)) == [("OSError", "no gas", "/srv/shop/kiln.py:9")]
    stack = "goroutine 1 [running]:\npanic({0x4e})\n\t/go/src/runtime/panic.go:8\n"
    record = {"panic": "no gas", "stack": f"{stack}main.fire()\n\t/srv/shop/kiln.go:5 +0x3e\n"}
    assert summarize_log(json.dumps(record)) == [("panic", "no gas", "/srv/shop/kiln.go:5")]


def test_frame_with_source_listing_keeps_arrow_line():
    log = (
        'File "kiln.py", line 2, in fire\n    1    def fire():\n--> 2        light()\n\nOSError: no'
    )
    assert parse_chunks(log)[0].frames[0].source == "light()"


def test_longest_line_is_not_treated_as_wrapped():
    for padding in range(130):
        directory = "/srv/" + "x" * padding
        failures = summarize_log(TRACEBACK.replace("/srv/", directory))
        assert failures == [(*KILN_FAILURE[:2], KILN_FAILURE[2].replace("/srv/", directory))]


def test_interleaved_unprefixed_processes_yield_one_failure():
    for seed in range(200):
        rng = random.Random(seed)
        pending = [TRACEBACK.splitlines(keepends=True) for _ in range(3)]
        mixed = ""
        while unfinished := [lines for lines in pending if lines]:
            mixed += rng.choice(unfinished).pop(0)
        failures = [
            (name, message.split("\n")[0], frame) for name, message, frame in summarize_log(mixed)
        ]
        assert failures == [KILN_FAILURE], mixed


def test_wide_character_at_wrap_column_is_unwrapped():
    rows = ['  File "/srv/shop/a_long_folder/kiln.py"', ", line 9, in fire", "    check()"]
    rows += ["ValueError: " + "x" * 27, "窯 is hot"]
    assert summarize_log("\n".join(rows))[0][1] == "x" * 27 + "窯 is hot"


def test_editor_captures_are_parsed():
    directory = Path(__file__).with_name("captures")
    nvim, terminal, debug = (
        json.loads((directory / f"{name}.json").read_bytes())
        for name in ("nvim", "vscode-terminal", "vscode-debug")
    )
    streams = [["\n".join(capture["lines"])] for capture in nvim["captures"] if "lines" in capture]
    streams += [capture["chunks"] for capture in terminal["captures"]]
    streams.append(
        [event["body"]["output"] for event in debug["events"] if event["event"] == "output"]
    )
    streams.append([debug["exceptionInfo"]["details"]["stackTrace"]])
    for chunks in streams:
        (trace,) = (candidate for candidate in parse_chunks(*chunks) if not candidate.tentative)
        assert trace.message == debug["exceptionInfo"]["description"]
        assert [frame.line for frame in trace.frames[-3:]] == [8, 5, 2]


def test_headerless_frames_are_parsed_in_either_order():
    _, *lines = TRACEBACK.splitlines(keepends=True)
    assert summarize_log("".join(lines)) == [KILN_FAILURE]
    assert summarize_log("".join([*lines[3:5], *lines[:3], lines[5]])) == [KILN_FAILURE]


def test_frames_keep_source_and_underlined_text():
    outer, inner = parse_chunks(TRACEBACK)[0].frames
    assert (outer.source, outer.underlined) == ("glaze(fire(1400))", "fire(1400)")
    assert (inner.function, inner.underlined) == ("fire", None)


def test_cell_frames_have_cell_numbers():
    assert list(map(parse_execution_count, parse_chunks(SAMPLES["jupyter"][0])[0].frames)) == [4, 3]
    assert list(
        map(parse_execution_count, parse_chunks(SAMPLES["older ipython"][0])[0].frames)
    ) == [7, None]


def test_rust_and_java_causes_are_parsed():
    assert [cause.message for cause in parse_chunks(ANYHOW)[0].causes] == [
        "cannot light the kiln",
        "no gas left",
    ]
    (cause,) = next(trace for trace in parse_chunks(JAVA) if trace.frames).causes
    assert (cause.message, format_location(cause.frames[0])) == ("locked", "java/io/File.java:90")


@pytest.mark.parametrize(
    "ending",
    [
        "me@box:~/shop$ ls",
        "(venv) $ ",
        "PS C:\\shop> ",
        ">>> ",
        INFO_LINE,
        "make: *** [all] Error 1",
    ],
)
def test_message_ends_at_prompt_or_log_record(ending):
    failures = summarize_log(f"{TRACEBACK}let it cool\n{ending}\nmore")
    assert failures == [(KILN_FAILURE[0], KILN_FAILURE[1] + "\nlet it cool", KILN_FAILURE[2])]


@pytest.mark.parametrize(
    "message",
    [
        '{"message": "too hot", "detail": "one\\ntwo"}',
        'the kiln said\n{"message": "too hot"}',
        "cannot fire\nOSError: no gas\nsee above",
        "cannot fire\n\nLight the kiln first.",
    ],
)
def test_message_keeps_quoted_json_and_errors(message):
    log = TRACEBACK.replace(f"ValueError: {KILN_FAILURE[1]}", f"kiln.Refused: {message}")
    assert summarize_log(log) == [("kiln.Refused", message, KILN_FAILURE[2])]


def test_message_is_truncated_at_line_limit():
    ((_, message, _),) = summarize_log(TRACEBACK + "and so on\n" * 500)
    assert message.count("\n") + 1 == MAX_MESSAGE_LINES


@pytest.mark.parametrize(
    "log",
    [
        "MeanSquaredError: 0.25\nError: 3% on held-out data\nTimeout: 30 seconds\nError: none",
        "2027-03-01 10:00:00 WARNING ConnectionError: timed out, retrying\n" + INFO_LINE,
        "a.py:3:ValueError: one\na.py:8:ValueError: two\na.py:9:ValueError: three",
        "Raises:\n    ValueError: if the kiln is too hot.\n    OSError: if it is out.",
        "0a1b2c3d ValueError: is now raised\n1a1b2c3d Add jugs\n2a1b2c3d Open the shop",
        "test_a (T)\nValueError: is raised for text ... ok\nError: +/- 0.3",
        "✔ TypeError: is thrown for text\n✔ adds up\n✔ opens",
        'Stack (most recent call last):\n  File "a.py", line 1, in f\n    f()\nEpoch: 1',
        "train.py:12:31: error: AssertionError: embed_dim must be divisible by num_heads",
        "test a - should panic ... \nthread 'a' panicked at src/a.rs:1:1:\nhot\nnote: run with\nok",
        "thread 'a' panicked at src/a.rs:1:1:\nhot\ntest a - should panic ... ok",
        "Trace: here\n    at open (/srv/till.js:1:1)",
        "goroutine 1 [running]:\nmain.main()\n\t/srv/main.go:3 +0x1",
        "##[error]Error: Process completed with exit code 1.",
    ],
)
def test_non_error_output_yields_no_failure(log):
    assert summarize_log(log) == []


def test_only_tail_and_error_level_lines_are_tentative_messages():
    log = (
        "the first of many\nERROR the kiln is out\n" + "7\n" * 100 + "error: only clay can be fired"
    )
    assert [(trace.log_line, trace.message, trace.tentative) for trace in parse_chunks(log)] == [
        (2, "the kiln is out", True),
        (103, "only clay can be fired", True),
    ]


def test_bare_error_is_rust_only_in_debug_format():
    traces = parse_chunks('Error: Msg("no clay")\nError: Invalid value for the heat')
    assert [trace.language for trace in traces] == ["rust", None]


def test_surrogate_pair_split_across_chunks_is_joined():
    (trace,) = parse_chunks("OSError: hot \ud83d", "\udd25 \ud83d kiln")
    assert trace.message == "hot \U0001f525 \ufffd kiln"


@pytest.mark.parametrize("fragment", ['File "', "Error: ", " at ", "\x1b]", "\\", '{"a":[', "1:"])
def test_long_line_of_triggers_does_not_hide_later_trace(fragment):
    assert KILN_FAILURE in summarize_log(fragment * 30_000 + "\n" + INFO_LINE + TRACEBACK)


@pytest.mark.parametrize("name", SAMPLES)
def test_missing_lines_do_not_hide_later_trace(name):
    lines = SAMPLES[name][0].splitlines(keepends=True)
    for start, end in combinations(range(len(lines) + 1), 2):
        damaged = "".join(lines[:start] + lines[end:])
        assert KILN_FAILURE in summarize_log(damaged + INFO_LINE * 10 + TRACEBACK)


def test_trace_is_updated_by_later_chunk():
    stream = OutputReader()
    stream.feed_text(TRACEBACK[:-20])
    assert stream.get_traces()[0].message == KILN_FAILURE[1][:-19].strip()
    stream.feed_text(TRACEBACK[-20:])
    assert [trace.message for trace in stream.get_traces()] == [KILN_FAILURE[1]]


@pytest.mark.parametrize("seed", range(20))
def test_traces_are_independent_of_chunking(seed, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(prefilter, "MAX_LINE_LENGTH", 2000)
    monkeypatch.setattr(prefilter, "MAX_EXCERPT_LINES", 400)
    parts = []
    for log, _ in rng.choices(list(SAMPLES.values()), k=15):
        parts.append(rng.choice(["", "x" * 5000, INFO_LINE * rng.randrange(200)]))
        text = add_prefix(log, rng.choice([*PREFIXES.values(), lambda _: ""]))
        parts.append(text.replace("\n", rng.choice(["\n", "\r\n", "\x1b[0m\r\n"])))
    text = "".join(parts)
    stream, position = OutputReader(), 0
    while position < len(text):
        size = rng.choice([1, 2, 7, 80, 3000])
        stream.feed_text(text[position : position + size])
        position += size
        if rng.random() < 0.05:
            stream.get_traces()
    assert stream.get_traces() == parse_chunks(text) != []


def test_traces_survive_excerpt_boundaries(monkeypatch):
    monkeypatch.setattr(prefilter, "MAX_EXCERPT_LINES", 200)
    traces = parse_chunks("".join(TRACEBACK.replace("1400 d", f"{n} d") for n in range(300)))
    assert [(trace.log_line, len(trace.frames)) for trace in traces] == [
        (7 * n + 7, 2) for n in range(300)
    ]


def test_trace_limit_keeps_first_and_latest(monkeypatch):
    monkeypatch.setattr(reader, "MAX_TRACES", 4)
    stream = OutputReader()
    stream.feed_text("".join(f"OSError: kiln {n} is out\n" for n in range(9)))
    assert [trace.log_line for trace in stream.get_traces()] == [1, 2, 8, 9]
    assert stream.get_dropped_count() == 5


@pytest.mark.parametrize("fragment", [INFO_LINE, "x" * 50], ids=["many lines", "one line"])
def test_memory_is_bounded(fragment):
    stream, chunk = OutputReader(), fragment * 20_000
    tracemalloc.start()
    for _ in range(50):
        stream.feed_text(chunk)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    stream.feed_text(TRACEBACK)
    assert peak < 3_000_000
    assert [trace.message for trace in stream.get_traces() if trace.frames] == [KILN_FAILURE[1]]
