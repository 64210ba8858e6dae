import itertools
import threading

import pytest

from relicglass.io.overlap import ahead


def test_items_come_in_order_from_another_thread():
    with ahead((number, threading.get_ident()) for number in range(100)) as items:
        numbers, threads = zip(*items, strict=True)
    assert numbers == tuple(range(100))
    assert threading.get_ident() not in threads


def test_an_error_comes_after_the_items_before_it():
    with ahead(1 // number for number in (1, 0)) as items:
        assert next(items) == 1
        with pytest.raises(ZeroDivisionError):
            next(items)


def test_the_thread_runs_little_ahead_and_stops_with_the_block():
    source, before = itertools.count(), threading.active_count()
    with ahead(source) as items:
        next(items)
    assert threading.active_count() == before
    assert next(source) <= 4
