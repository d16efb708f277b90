"""Usage: hidden_costs.py collect|contend|finalize|switch"""
import gc
import sys
import threading
import time

from burn import slices


def build():
    return [[i] for i in range(300000)]


def collect():
    """Prints the percentage of `build` that is collection."""
    marks, kept = [], []
    gc.callbacks.append(lambda phase, _: marks.append(time.thread_time()))
    start = time.thread_time()
    for _ in slices(0.4):
        kept.append(build())
    print(round(100 * (sum(marks[1::2]) - sum(marks[::2])) / (time.thread_time() - start)))


def work():
    for _ in slices(0.15):
        for i in range(20000): i * i


def contend():
    """Four threads want the GIL, so each waits for three quarters of its time. A fifth waits for something else."""
    done = threading.Event()
    idle = threading.Thread(target=done.wait, name="idle")
    workers = [threading.Thread(target=work, name=f"wörker with a long name {i}") for i in range(4)]
    vars(workers[0])
    for thread in [idle, *workers]:
        thread.start()
    for thread in workers:
        thread.join()
    done.set()


class Slow:
    def __del__(self):
        worker = threading.Thread(target=work)
        worker.start()
        worker.join()


def finalize():
    """Another thread works while a collection is under way."""
    cycle = [Slow()]
    cycle.append(cycle)
    del cycle
    gc.collect()


def switch():
    from greenlet import greenlet

    def descend(depth, other):
        if depth:
            return list(map(descend, [depth - 1], [other]))
        while True:
            other.switch()

    def drive():
        children = [greenlet(descend), greenlet(descend)]
        for depth, child in zip((1, 12), children):
            child.switch(depth, greenlet.getcurrent())
        for _ in slices(0.5):
            for child in children * 50:
                child.switch()

    drive()


globals()[sys.argv[1]]()
