"""Timing that other work on the machine hardly disturbs."""

import time

from threadpoolctl import threadpool_limits


def timed(function, *args, **kwargs):
    """Call ``function`` on one thread, and return its result and its CPU seconds.

    Only this process counts, so time worker processes by the wall clock instead.
    """
    with threadpool_limits(1):
        start = time.process_time()
        result = function(*args, **kwargs)
        return result, time.process_time() - start
