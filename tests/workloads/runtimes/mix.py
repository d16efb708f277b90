"""Usage: mix.py SECONDS [fork]

Of that CPU time, 30% is in bytecode, 30% in zlib with the GIL released, and in a second thread 15% each in a generator
and a coroutine, and 10% in a function that native code calls. With `fork`, a forked worker does it all.
"""
import os
import sys
import threading
import zlib

from burn import slices

DATA = os.urandom(1 << 14).hex().encode()


def turns(seconds):
    """Taking turns keeps the shares of wall time close to those of CPU time while the machine's load changes."""
    count = max(1, round(seconds * 10))
    return [seconds / count] * count


class Request:
    def parse(self, seconds):
        for _ in slices(seconds):
            for i in range(20000): i * i


def compress(seconds):
    for _ in slices(seconds):
        zlib.compress(DATA)


def handle(seconds):
    for part in turns(seconds):
        Request().parse(part * 0.3)
        compress(part * 0.3)


def produce(seconds):
    for _ in slices(seconds):
        for i in range(20000): i * i
        yield 1


async def fetch(seconds):
    for _ in slices(seconds):
        for i in range(20000): i * i


async def serve(seconds):
    await fetch(seconds)


def weigh(seconds):
    for _ in slices(seconds):
        for i in range(20000): i * i


def work(seconds):
    for part in turns(seconds):
        sum(produce(part * 0.15))
        next(serve(part * 0.15).__await__(), None)
        sorted([part * 0.1], key=weigh)


def main():
    seconds = float(sys.argv[1])
    if sys.argv[2:] == ["fork"] and os.fork():
        os.wait()
        return
    worker = threading.Thread(target=work, args=(seconds,))
    worker.start()
    handle(seconds)
    worker.join()


main()
