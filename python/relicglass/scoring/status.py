"""What became of a row."""

from enum import IntEnum


class Status(IntEnum):
    ok = 0
    unassigned = 1
    invalid_total = 2
    too_few_oxides = 3
    unreadable = 4


STATUSES = tuple(status.name for status in Status)
