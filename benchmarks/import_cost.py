"""What `import tflite_parse` costs beyond NumPy: the medians of fresh processes."""

import statistics
import subprocess
import sys

CODE = """
import mmap, time, numpy
def resident():
    return int(open("/proc/self/statm").read().split()[1]) * mmap.PAGESIZE
memory, start = resident(), time.perf_counter()
import tflite_parse
print(1e3 * (time.perf_counter() - start), (resident() - memory) / 1e6)
"""

if __name__ == "__main__":
    runs = [subprocess.check_output([sys.executable, "-c", CODE]).split() for _ in range(21)]
    milliseconds, megabytes = (statistics.median(map(float, c)) for c in zip(*runs, strict=True))
    print(f"{milliseconds:.1f} ms and {megabytes:.1f} MB")
