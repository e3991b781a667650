"""`ecpec`, killed as it is about to open or rename a file: python -m tests.support.killed PATTERN COUNT ARGUMENT..."""

import itertools
import os
import re
import signal
import sys

from ecpec_jax.cli import main


def kill_at(pattern, count):
    matches = itertools.count(1)

    def hook(event, arguments):
        named = {"open": arguments[:1], "os.rename": arguments[1:2]}.get(event)
        if named and re.search(pattern, f"{event} {named[0]}") and next(matches) == count:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(hook)


if __name__ == "__main__":
    kill_at(sys.argv[1], int(sys.argv[2]))
    sys.exit(main(sys.argv[3:]))
