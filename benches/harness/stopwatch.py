"""Runs a command, and after its output prints a line with its seconds and peak resident bytes.

Linux starts a child's peak at its parent's, so this is a small process of its own.
"""

import os
import sys
import time

if __name__ == "__main__":
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
    print(f"\n{time.perf_counter() - start} {usage.ru_maxrss * 1024}")
    sys.exit(os.waitstatus_to_exitcode(status))
