"""The `foldwise` command. Nothing heavy is imported until a command runs."""

import gc
import io
import sys


def main() -> None:
    """Run the command as a process of its own."""
    # Importing makes objects by the hundred thousand and no garbage. Searching them for cycles,
    # as they come and again at exit, would be a fifth of a short command's time.
    gc.set_threshold(200_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows gives a redirected stream a code page, which lacks most letters.
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    from foldwise.cli.app import run

    try:
        run()
    finally:
        gc.freeze()
