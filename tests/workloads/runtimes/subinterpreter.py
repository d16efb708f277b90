"""Usage: subinterpreter.py SECONDS

Spends that CPU time in a second interpreter, on the thread of the first. It needs Python 3.14.
"""
import sys
from concurrent import interpreters

SOURCE = f"""
import time
def inner():
    while time.thread_time() < {sys.argv[1]}:
        for i in range(20000): i * i
inner()
"""


def outer():
    interpreter = interpreters.create()
    interpreter.exec(SOURCE)
    interpreter.close()


outer()
