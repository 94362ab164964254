"""Locks an open file, given its descriptor's number. Exits with 1 if another process holds the lock.

This is `flock --nonblock DESCRIPTOR`, a command that macOS lacks.
"""

import fcntl
import sys

try:
    fcntl.flock(int(sys.argv[1]), fcntl.LOCK_EX | fcntl.LOCK_NB)
except BlockingIOError:
    sys.exit(1)
except OSError as error:
    print(f"warning: the folder cannot be locked ({error.strerror}); run one recipe in it at a time", file=sys.stderr)
