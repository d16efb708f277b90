"""Usage: churn.py SECONDS

Compiles, runs and frees functions, so that their addresses are reused. call_hot runs only functions named hot_N, and
call_cold only those named coldN.
"""
import sys

from burn import slices


def make(name):
    scope = {}
    exec(f"def {name}():\n for i in range(40000): i * i", scope)
    return scope.pop(name)


def call_hot(number):
    make(f"hot_{number % 2}")()


def call_cold(number):
    make(f"cold{number % 2}")()


for count, _ in enumerate(slices(float(sys.argv[1]))):
    call_hot(count)
    call_cold(count)
