import subprocess
import sys

PROGRAM = """
import gc
from forewarn.base import runtime

runtime.configure_garbage_collector(is_checking=True)
for _ in range(3 * runtime.UNCOLLECTED_OBJECT_COUNT):
    cycle = []
    cycle.append(cycle)
print((gc.get_freeze_count() + len(gc.get_objects())) / runtime.UNCOLLECTED_OBJECT_COUNT)
"""


def test_check_retains_a_bounded_amount_of_garbage():
    output = subprocess.check_output([sys.executable, "-c", PROGRAM], timeout=120)
    assert float(output) < 1.5
