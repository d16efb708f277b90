"""Usage: fixed_work.py FILE

Does a fixed amount of work, 30 functions deep, and writes its own wall and CPU seconds to FILE.
"""
import os
import sys
import time
import zlib

DATA = os.urandom(1 << 14).hex().encode()


def level0():
    for _ in range(1000):
        for i in range(20000): i * i
        zlib.compress(DATA)


for depth in range(1, 29):
    exec(f"def level{depth}(): level{depth - 1}()")
start = time.monotonic()
globals()["level28"]()
with open(sys.argv[1], "w") as out:
    print(time.monotonic() - start, time.process_time(), file=out)
