"""Usage: shares.py OURS THEIRS. Both are folded stacks of one runtime's frames. For the ten functions with the most self
time in either, prints their total shares in both, and the difference in standard errors."""
import collections
import math
import sys


def read(path: str) -> tuple[collections.Counter[str], collections.Counter[str], int]:
    own: collections.Counter[str] = collections.Counter()
    total: collections.Counter[str] = collections.Counter()
    with open(path, encoding="utf-8") as lines:
        for line in lines:
            stack, count = line.rsplit(" ", 1)
            frames = stack.split(";")
            own[frames[-1]] += int(count)
            total.update(dict.fromkeys(frames, int(count)))
    return own, total, own.total()


(own_a, total_a, all_a), (own_b, total_b, all_b) = read(sys.argv[1]), read(sys.argv[2])
print(f"  {'':64} {'flametap':>8} {'peer':>8}   errors   ({all_a} and {all_b} samples)")
for name in sorted(own_a | own_b, key=lambda name: -max(own_a[name] / all_a, own_b[name] / all_b))[:10]:
    both = (total_a[name] + total_b[name]) / (all_a + all_b)
    error = math.sqrt(both * (1 - both) * (1 / all_a + 1 / all_b)) or 1
    a, b = total_a[name] / all_a, total_b[name] / all_b
    print(f"  {name[-64:]:64} {a:8.1%} {b:8.1%} {(a - b) / error:+8.1f}")
