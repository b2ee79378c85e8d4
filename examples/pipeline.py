"""Four mistakes that a type checker accepts. `forewarn check examples` finds them without a run."""

import multiprocessing
import random
import subprocess
from concurrent.futures import ThreadPoolExecutor

CORES = 2
SHARDS = ["train-0", "train-1", "train-2"]


def hold_out(shards, count):
    return random.sample(shards, count)


def download(shards):
    with ThreadPoolExecutor(max_workers=CORES // 4) as pool:
        return list(pool.map(len, shards))


def commit():
    return subprocess.run(["git", "rev-parse", "HEAD"], capture_output=True, stderr=subprocess.PIPE)


def workers():
    return multiprocessing.get_context("spwan").Pool(CORES)


if __name__ == "__main__":
    print(hold_out(SHARDS, 5))
