"""Outputs that appear whole or not at all."""

import os
import shutil
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeAlias

from relicglass.errors import OutputError, RelicglassError

Destination: TypeAlias = str | os.PathLike[str]

_STANDARD_OUTPUT = ("-", "/dev/stdout")
_TERMINATING = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


def is_stream(destination: Destination) -> bool:
    """Whether this is a pipe, a device or an open descriptor, which can be written to but not replaced."""
    name, path = os.fspath(destination), Path(destination)
    if name in _STANDARD_OUTPUT or name.startswith(("/dev/stderr", "/dev/fd/", "/proc/self/fd/")):
        return True
    with reported_as_output_error(destination):
        return path.exists() and not (path.is_file() or path.is_dir())


@contextmanager
def atomic_path(destination: Destination) -> Iterator[Path]:
    """A path to write to, which replaces `destination` only if the block ends without an error."""
    with reported_as_output_error(destination), unwinding_on_termination():
        if is_stream(destination):
            yield Path("/dev/stdout" if destination == "-" else destination)
            return
        target = Path(destination).resolve()
        # The name is cut so that a destination of the longest legal length still works.
        partial = target.with_name(f".{target.name[:40]}.{os.urandom(4).hex()}.partial")
        try:
            partial.touch(exist_ok=False)
            if target.is_file():
                shutil.copymode(target, partial)
            yield partial
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def atomic_file(destination: Destination) -> Iterator[BinaryIO]:
    """`atomic_path`, opened. `-` is standard output."""
    with atomic_path(destination) as path:
        if os.fspath(destination) in _STANDARD_OUTPUT:
            sys.stdout.flush()
            file: BinaryIO = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
        else:
            # A descriptor may be the shell's `>> log`, which must not be emptied.
            file = path.open("ab") if is_stream(destination) else path.open("r+b")
        with file:
            yield file


@contextmanager
def unwinding_on_termination() -> Iterator[None]:
    """Make SIGTERM and SIGHUP run `finally` blocks, as Ctrl-C does, unless the program handles them."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    unhandled = [each for each in _TERMINATING if in_main_thread and signal.getsignal(each) == signal.SIG_DFL]
    for each in unhandled:
        signal.signal(each, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for each in unhandled:
            signal.signal(each, signal.SIG_DFL)


@contextmanager
def reported_as_output_error(destination: Destination) -> Iterator[None]:
    try:
        yield
    # Typer ends quietly on a closed pipe, as `| head` expects.
    except (RelicglassError, BrokenPipeError):
        raise
    except OSError as error:
        raise OutputError(f"cannot write {destination}: {error.strerror or error}") from error
