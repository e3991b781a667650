"""Several `ecpec` commands in one process, given as JSON: [[epoch to stop at or null, arguments], ...]."""

import json
import sys

from ecpec_jax.cli import main
from tests.support.runs import watched_epochs

if __name__ == "__main__":
    for stop_at, arguments in json.loads(sys.argv[1]):
        with watched_epochs(stop_at) as started:
            status = main(arguments)
        print(f"\nepochs run: {[epoch for _, epoch in started]}", flush=True)
        if status != (130 if stop_at else 0):
            sys.exit(f"exit status {status} from {arguments}")
