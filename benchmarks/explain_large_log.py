"""`forewarn explain` on training logs of 100 MB, against `grep -cF` with seven literals.

The target is at most 12 times grep's CPU time, in flat memory. `--memory` also pipes in 1 GB, and
one line of 50 MB. POSIX only.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measurement import FOREWARN, create_isolated_env, report_ratio

MB = 1_000_000
LITERALS = ("Traceback", "Error", "Exception", "panicked", "FAILED", "goroutine", "Caused by")
TRACEBACK = """Traceback (most recent call last):
  File "/srv/job/train.py", line 2, in <module>
    step(batch)
ValueError: the loss is not finite at step {step}
"""


def format_plain_line(step, rng):
    return (
        f"2027-01-02 14:{step // 60 % 60:02}:{step % 60:02},{step % 1000:03} INFO [rank{step % 8}] "
        f"Epoch {step // 9000} step {step} loss={rng.random():.4f} lr=3.0e-04 "
        f"grad_norm={rng.random() * 9:.3f} tokens/s={rng.randrange(9999)}\n"
    )


def format_progress_bar(step, rng):
    done = step % 100
    bar = f"\r\x1b[32mEpoch 3\x1b[0m: {done:3}%|{'█' * (done // 5):20}| {done}/100"
    return f"{bar} [00:12<00:31, {rng.random() * 9:.2f}it/s, loss={rng.random():.3f}]" + (
        "\n" if done == 99 else ""
    )


def format_json_record(step, rng):
    fields = {"level": "INFO", "message": "step done", "step": step, "loss": rng.random()}
    return json.dumps(fields | {"errors": 0, "checkpoint": f"out/step-{step}"}) + "\n"


def format_line_with_errors(step, rng):
    """Return a log line. Every 10th mentions an error, and every 500th is a real one."""
    if step % 5000 == 0:
        return TRACEBACK.format(step=step)
    if step % 500 == 0:
        return f"2027-01-02 14:00:00 ERROR loader: shard {step} timed out, retrying\n"
    if step % 10 == 0:
        return f"eval at step {step} MeanSquaredError: {rng.random():.4f} error_rate=0.02\n"
    return format_plain_line(step, rng)


def write_log(path, format_line):
    rng = random.Random(0)
    with path.open("w", encoding="utf-8", newline="") as file:
        step = 0
        while file.tell() < 100 * MB:
            file.write("".join(format_line(step := step + 1, rng) for _ in range(1000)))
        file.write("\n" + TRACEBACK.format(step=0))


def measure_process(command, directory, chunks=()):
    """Return the CPU seconds and peak megabytes of `command`, with `chunks` as its input."""
    with (
        tempfile.TemporaryFile() as output,
        subprocess.Popen(command, cwd=directory, stdin=subprocess.PIPE, stdout=output) as process,
    ):
        for chunk in chunks:
            process.stdin.write(chunk)
        process.stdin.close()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        if command[0] != "grep" and b"train.py:2: failed: ValueError" not in output.read():
            sys.exit("the failure was not found")
    scale = 1 if sys.platform == "darwin" else 1024
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * scale / MB


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memory", action="store_true")
    args = parser.parse_args()
    explain = [*FOREWARN, "explain"]
    grep = ["grep", "-cF", *(f"-e{literal}" for literal in LITERALS)]
    with tempfile.TemporaryDirectory() as directory:
        os.environ |= create_isolated_env(Path(directory, ".scratch"))
        Path(directory, "train.py").write_text("from job import batch, step\nstep(batch)\n")
        log = Path(directory, "train.log")
        for kind, line in zip(
            ("plain", "bars", "records", "troubled"),
            (format_plain_line, format_progress_bar, format_json_record, format_line_with_errors),
            strict=True,
        ):
            write_log(log, line)
            runs = [
                (
                    measure_process([*grep, log], directory),
                    measure_process([*explain, log], directory),
                )
                for _ in range(5)
            ]
            (grep_cpu, _), (explain_cpu, memory) = map(min, zip(*runs, strict=True))
            print(f"{kind}: grep {grep_cpu:.2f} s, forewarn {explain_cpu:.2f} s, {memory:.0f} MB")
            report_ratio(f"explain, 100 MB {kind} log / grep, CPU", explain_cpu / grep_cpu, 11)
        if args.memory:
            ending = TRACEBACK.format(step=0).encode()
            with log.open("rb") as file:
                block = b"".join(file.readlines(MB))
            for name, chunks in {
                "one traceback": [ending],
                "1 GB": [block] * 1000 + [ending],
                "a line of 50 MB": [b"x" * MB] * 50 + [ending],
            }.items():
                seconds, memory = measure_process(explain, directory, chunks)
                print(f"{name}: {seconds:.2f} s, {memory:.0f} MB")


if __name__ == "__main__":
    main()
