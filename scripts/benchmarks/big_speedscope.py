"""Prints a speedscope file as py-spy writes it: 1,000,000 samples of 100,000 distinct stacks, about 200 MB."""

import json
import random
import sys

SAMPLES, STACKS, FRAMES, THREADS = 1_000_000, 100_000, 9_000, 8


def distinct_stacks(rng):
    """Stacks share their roots, as a program's do."""
    stacks = [[rng.randrange(FRAMES) for _ in range(40)]]
    for number in range(1, STACKS):
        depth = rng.randint(25, 55)
        shared = rng.choice(stacks)[: rng.randint(5, depth - 2)]
        rest = [rng.randrange(FRAMES) for _ in range(depth - len(shared) - 2)]
        stacks.append(shared + rest + list(divmod(number, FRAMES)))
    return [json.dumps(stack, separators=(",", ":")) for stack in stacks]


def main():
    rng = random.Random(1)
    stacks = distinct_stacks(rng)
    count = SAMPLES // THREADS
    write = sys.stdout.write

    write('{"$schema":"https://www.speedscope.app/file-format-schema.json","profiles":[')
    for thread in range(THREADS):
        own = stacks[thread::THREADS]
        samples = own + rng.choices(own, k=count - len(own))
        rng.shuffle(samples)
        write("," * (thread > 0) + f'{{"type":"sampled","name":"Thread {100 + thread} \\"worker\\"",')
        write(f'"unit":"seconds","startValue":0.0,"endValue":{count / 100},"samples":[{",".join(samples)}],')
        write(f'"weights":[{",".join(["0.01"] * count)}]}}')
    frames = [
        {"name": f"function_{n // 3}", "file": f"/srv/app/module_{n // 90}.py", "line": n % 90 + 1, "col": None}
        for n in range(FRAMES)
    ]
    write(f'],"shared":{json.dumps({"frames": frames})},"exporter":"py-spy@0.4.0","name":"py-spy profile"}}\n')


main()
