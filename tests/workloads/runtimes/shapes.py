"""Usage: shapes.py SECONDS

Spends that CPU time in each of: a recursion 500 deep, one 3,000 deep, a constructor, and a name that is not ASCII.
"""
import sys

from burn import slices

SECONDS = float(sys.argv[1])


def spin():
    for _ in slices(SECONDS):
        for i in range(20000): i * i


def descend(depth):
    return descend(depth - 1) if depth > 1 else spin()


class Thing:
    def __init__(self, slow):
        if slow:
            spin()


def construct():
    # Calls that come first let the interpreter specialize this one.
    for count in range(1000):
        Thing(count == 999)


def größe_名():
    spin()


sys.setrecursionlimit(4000)
descend(500)
descend(3000)
construct()
größe_名()
