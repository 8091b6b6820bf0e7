"""The entry point. It imports no more than the chosen command needs."""

import os
import sys
from importlib import import_module

_SERVERS = ("embedder", "clusterer", "reader", "courses")


def main() -> int:
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # failures are reported in our own words
    arguments = sys.argv[1:]
    # A server has its own flags, and runs without the `cli` extra.
    serves = len(arguments) > 1 and arguments[0] == "serve" and arguments[1] in _SERVERS
    extra = arguments[1] if serves else "cli"
    try:
        if serves:
            return int(import_module(f"eshkol_{extra}.__main__").main(arguments[2:]))
        from eshkol_cli.app import run

        return run()
    except ModuleNotFoundError as error:
        extra = "courses" if arguments[:1] == ["invite"] else extra
        advice = f'In the checkout, run: pip install ".[{extra}]"'
        print(f"Error: {error.name} is missing. {advice}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:  # typer handles it only once it has been imported
        return 130


if __name__ == "__main__":
    sys.exit(main())
