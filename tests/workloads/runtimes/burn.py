"""Spending a known amount of the calling thread's CPU time."""
import time


def slices(seconds):
    """An iterator that ends when the time is spent. It runs no Python code, so it adds no frame."""
    end = time.thread_time() + seconds
    return iter(map(end.__lt__, iter(time.thread_time, None)).__next__, True)
