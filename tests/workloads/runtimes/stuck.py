"""Usage: stuck.py SECONDS

Prints a line, and then for that long one thread sleeps and another waits for a lock.
"""
import sys
import threading
import time

lock = threading.Lock()


def want_lock():
    lock.acquire()


def nap():
    print("stuck", flush=True)
    time.sleep(float(sys.argv[1]))


def main():
    with lock:
        threading.Thread(target=want_lock).start()
        nap()


main()
