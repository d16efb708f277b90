"""Usage: stuck.py SECONDS [THREADS]

Prints a line, and then for that long one thread sleeps and the others wait for a lock.
"""
import sys
import threading
import time

lock = threading.Lock()


def want_lock():
    with lock:
        pass


def nap():
    time.sleep(0.05)  # for the last thread to reach the lock
    print("stuck", flush=True)
    time.sleep(float(sys.argv[1]))


def main():
    with lock:
        for _ in range(int(sys.argv[2]) if sys.argv[2:] else 1):
            threading.Thread(target=want_lock).start()
        nap()


main()
