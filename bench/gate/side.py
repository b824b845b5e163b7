"""One side of an interleaved comparison: a run that waits for its turn before each job."""

import json
import socket
import sys

from bench.running.run import Settings, run_suite
from bench.suites import Overrides, load_suite
from networks.errors import InputError


def main() -> None:
    descriptor, source, folder, overrides = sys.argv[1:]
    line = socket.socket(fileno=int(descriptor))

    def wait_for_turn() -> None:
        line.sendall(b".")
        if not line.recv(1):
            sys.exit("the comparison was stopped")

    try:
        suite = load_suite(source, Overrides(**json.loads(overrides)))
        wait_for_turn()
        run_suite(suite, folder, Settings(jobs=1, quiet=True, after_job=wait_for_turn))
    except (InputError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
