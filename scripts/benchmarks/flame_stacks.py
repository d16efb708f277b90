"""Prints 100,000 distinct folded stacks, about 90 MB, the same in every run.

They are walks through a call graph of 20,000 functions, in which each has a favourite callee and several rare ones.
"""
import random

random.seed(1)
WORDS = "parse read write flush handle request buffer index merge table cache query session stream token".split()
names = ["{}::{}_{}::{}_{}".format(*random.choices(WORDS, k=4), i) for i in range(20000)]
callees = [random.sample(range(len(names)), 6) for _ in names]
stacks = {}
while len(stacks) < 100000:
    path = [0]
    for rank in random.choices(range(6), weights=(80, 10, 4, 3, 2, 1), k=random.randint(12, 41)):
        path.append(callees[path[-1]][rank])
    stacks[tuple(path)] = stacks.get(tuple(path), 0) + random.randint(1, 9)
for path, count in stacks.items():
    print(";".join(names[function] for function in path), count)
