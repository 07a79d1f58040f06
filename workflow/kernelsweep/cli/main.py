"""The entry point."""

import gc
import os
import signal
import sys
import warnings
from importlib import import_module

from kernelsweep.cli.parser import build_parser
from kernelsweep.cli.terminal import progress_bar
from kernelsweep.common.threads import watcher


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    words = sys.argv[1:]
    while "--missing" in words[:-1]:  # Or argparse would take -1e30 for a flag.
        at = words.index("--missing")
        words[at : at + 2] = ["=".join(words[at : at + 2])]
    split = words.index("--") if "--" in words and words[0] in ("run", "report") else len(words)
    args, more = (parser := build_parser()).parse_known_args(words[:split])
    if more:
        advice = "; put a glob in quotes" if all(map(os.path.exists, more)) else ""
        parser.error(f"unrecognized arguments: {' '.join(more)}{advice}")
    args.snakemake = words[split + 1 :]
    gc.set_threshold(500_000)  # Otherwise a quarter of a short command goes on collecting imports.
    warnings.formatwarning = lambda message, *_: f"warning: {message}\n"
    watcher.set(progress_bar)
    try:
        import_module(f"kernelsweep.cli.{args.command}").main(args)
        sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os._exit(0)
    except (ValueError, OSError, MemoryError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(130)
    gc.freeze()
