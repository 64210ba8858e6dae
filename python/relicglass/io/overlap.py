"""Running the stages of a stream at the same time."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from queue import SimpleQueue
from threading import Event, Semaphore, Thread
from typing import TypeVar

Item = TypeVar("Item")

# A stage that is waiting for a pipe or a server must not hold up Ctrl-C.
_PATIENCE_SECONDS = 1.0


@contextmanager
def ahead(items: Iterable[Item]) -> Iterator[Iterator[Item]]:
    """The items in order, made by another thread that stays one item ahead. Its errors are raised here."""
    made: SimpleQueue[tuple[Item] | BaseException | None] = SimpleQueue()
    room, stopped = Semaphore(1), Event()

    def produce() -> None:
        try:
            for item in items:
                made.put((item,))
                del item
                room.acquire()
                if stopped.is_set():
                    break
            made.put(None)
        except BaseException as error:
            made.put(error)

    def consume() -> Iterator[Item]:
        while (message := made.get()) is not None:
            if isinstance(message, BaseException):
                raise message
            room.release()
            yield message[0]

    thread = Thread(target=produce, daemon=True)
    thread.start()
    try:
        yield consume()
    finally:
        stopped.set()
        room.release()
        thread.join(_PATIENCE_SECONDS)
