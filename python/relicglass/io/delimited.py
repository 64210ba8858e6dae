"""CSV and its relatives, read in blocks of whole lines so that memory stays bounded.

Polars splits the blocks. One that it refuses, for a stray quotation mark or a row that is too long, is
split by the more forgiving `csv` module, so that a bad line costs one row.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

import polars as pl

from relicglass.chemistry.layout import HEAD_ROWS
from relicglass.chemistry.rows import FAULT_COLUMN
from relicglass.errors import InputError
from relicglass.io import grid, limits
from relicglass.io.text import Utf8Stream

_FIRST_BYTES = 1 << 18
_BLOCK_BYTES = 4 << 20
_SEPARATORS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'"?sep ?= ?"?([^"\r\n])"?[,;\t]*\r?\n', re.IGNORECASE)
_END = "\x1eend"


def read_delimited(stream: Utf8Stream, separator: str | None) -> tuple[Iterator[pl.DataFrame], list[str]]:
    """The table's batches of text cells, and notes on how it was found."""
    chunks = stream.chunks(_FIRST_BYTES, _BLOCK_BYTES)
    start = next(chunks)
    # Old Macs end lines with a carriage return alone.
    if start.count(b"\r") > 2 * start.count(b"\n") + 1 or (b"\r" in start and b"\n" not in start):
        start, chunks = _newlines(start), map(_newlines, chunks)
    while (more := next(chunks, b"")) and start.count(b"\n") <= HEAD_ROWS + grid.SEARCHED_ROWS:
        start += more
        if len(start) > limits.LONGEST_LINE:
            more = next(chunks, b"")
            break
    if start.count(b"\0", 0, 4096) > 4:
        raise InputError("it is not a table: it is neither text, nor a workbook, nor Parquet")
    if more and b"\n" not in start:
        raise _line_too_long()
    head = start[: start.rfind(b"\n") + 1 if more else None].decode()
    if stated := _SEPARATOR_LINE.match(head):
        head, start = head[stated.end() :], start[len(stated[0].encode()) :]
    separator = separator or (stated[1] if stated else _find_separator(head))
    rows, ends = _split_head(head, separator)
    notes = [f"separator {separator!r}, encoding {stream.encoding or 'utf-8'}"]

    is_turned = grid.turned_column(rows) is not None
    heading = None if is_turned else grid.find_heading(rows)
    if heading is None or grid.later_headers(rows, heading):
        frame, found = grid.table_in(_whole_grid(chain([start, more], chunks), separator))
        return iter([frame]), notes + found
    header_line = head[ends[heading.row] : ends[heading.row + 1]]
    splitter = _Splitter(heading.names, rows[heading.body :], header_line, separator)
    body = start[len(head[: ends[heading.body]].encode()) :]
    frames = splitter.frames(chain([body, more], chunks) if more else iter([body]))
    if not more:
        frames = iter([grid.drop_unnamed_empty(pl.concat(frames, how="diagonal"), splitter.names)])
    return frames, notes + heading.notes


def _newlines(chunk: bytes) -> bytes:
    return chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _line_too_long() -> InputError:
    return InputError(f"a line is longer than the limit of {limits.LONGEST_LINE >> 20} MiB")


def _records(lines: Iterator[str], separator: str, padded: bool = False) -> Iterator[list[str]]:
    try:
        yield from csv.reader(lines, delimiter=separator, skipinitialspace=padded or separator == " ")
    except csv.Error:
        raise limits.cell_too_long() from None


def _split_head(text: str, separator: str) -> tuple[list[grid.Row], list[int]]:
    """The first rows, and the position in `text` at which each begins and the last ends."""
    lines = io.StringIO(text, newline="")
    rows: list[grid.Row] = []
    ends = [0]
    for row in islice(_records(lines, separator, f'{separator} "' in text[:4096]), HEAD_ROWS):
        limits.check_columns(len(row))
        rows.append(row)
        ends.append(lines.tell())
    return rows, ends


def _find_separator(text: str) -> str:
    """The separator that reveals the most components, or else that gives the most rows the same width."""
    sample = text[: 1 << 16]
    candidates = [separator for separator in _SEPARATORS if separator in sample]
    if len(candidates) <= 1 and (candidates != [","] or " " not in sample):
        return candidates[0] if candidates else _spaces_or_comma(sample)

    def merit(separator: str) -> tuple[int, int, int]:
        rows = list(islice(_records(io.StringIO(sample, newline=""), separator), 40))
        width, count = Counter(map(len, filter(None, rows))).most_common(1)[0]
        named = max(grid.count_components(row) for row in rows[:20])
        # Decimal commas also split every row alike, but not the header.
        return named if named > 1 else 0, count if width > 1 else 0, separator != ","

    best = max(candidates, key=merit) if len(candidates) > 1 else candidates[0]
    return (
        best
        if best != "," or "," in sample.partition("\n")[0] or merit(best)[0]
        else _spaces_or_comma(sample)
    )


def _spaces_or_comma(sample: str) -> str:
    """Spaces separate the columns only if that makes a table of components, or of nothing but numbers."""
    rows = [line.split() for line in sample.splitlines()[:20] if line.strip()]
    if len(rows) < 2 or len(rows[-1]) < 2 or len(rows[-1]) != len(rows[-2]):
        return ","
    return " " if max(map(grid.count_components, rows)) > 2 or all(map(grid.is_number, rows[-1])) else ","


def _whole_grid(chunks: Iterator[bytes], separator: str) -> pl.DataFrame:
    """All the text as one grid, for a table that is turned or has several headers."""
    parts, size = [], 0
    for chunk in chunks:
        parts.append(chunk)
        # A cell takes about four bytes.
        limits.check_cells((size := size + len(chunk)) // 4)
    rows, _ = _complete_rows(b"".join(parts), separator, padded=False, is_last=True)
    width = max(map(len, rows))
    limits.check_columns(width)
    limits.check_cells(width * len(rows))
    return _as_frame(rows, [f"column_{i}" for i in range(width)])


def _complete_rows(
    block: bytes, separator: str, padded: bool, is_last: bool
) -> tuple[list[list[str]], bytes]:
    """The rows of a block of whole lines, and the text of a last row whose quotation is still open."""
    text = block.decode()
    lines = io.StringIO(f"{text}\n{_END}", newline="")
    rows, start = [], 0
    for row in _records(lines, separator, padded):
        if row and row[-1].endswith(_END):
            if row != [_END] and is_last:
                raise InputError(
                    f"a quotation mark is never closed, in the line that begins {text[start:][:40]!r}"
                )
            break
        rows.append(row)
        start = lines.tell()
    return rows, text[start:].encode()


def _as_frame(rows: list[list[str]], names: list[str]) -> pl.DataFrame:
    width = len(names)
    even = [row if len(row) == width else (row + [""] * width)[:width] for row in rows]
    columns = zip(*even, strict=True) if even else [()] * width
    frame = pl.DataFrame(
        [pl.Series(name, cells, pl.String) for name, cells in zip(names, columns, strict=True)]
    )
    return frame.select(pl.all().replace("", None))


class _Splitter:
    """Splits the lines below a header into its columns."""

    def __init__(self, names: list[str], head: list[grid.Row], header_line: str, separator: str) -> None:
        self._separator = separator
        self._padded = header_line.count(f"{separator} ") == header_line.count(separator) > 0
        rows = [row for row in head if any(row)]
        usual = Counter(map(len, rows)).most_common(1)[0][0] if rows else len(names)
        usual_rows = [row for row in rows if len(row) == usual]
        if usual == len(names) + 1 and header_line.startswith('"') and all(row[-1] for row in usual_rows):
            # R's write.table gives no header to the row names.
            names = ["", *names]
        elif usual > len(names) and not any(cell.strip() for row in usual_rows for cell in row[len(names) :]):
            names = names + [""] * (usual - len(names))
        self.names = names
        self._columns = grid.unique_names(names)
        self._shortest = min(map(len, rows[:-1]), default=len(names))
        self._schema = dict.fromkeys(self._columns, pl.String)
        # Polars takes the width, and any compression, from a block's first line.
        self._first_line = (separator.join("_" * len(names)) + "\n").encode()

    def frames(self, chunks: Iterator[bytes]) -> Iterator[pl.DataFrame]:
        """At least one batch."""
        rest, chunk = b"", next(chunks)
        for following in filter(None, chunks):
            if cut := chunk.rfind(b"\n") + 1:
                frame, unfinished = self._split(
                    b"".join([self._first_line, rest, memoryview(chunk)[:cut]]), False
                )
                rest = unfinished
                yield frame
            rest, chunk = rest + chunk[cut:], following
            if len(rest) > limits.LONGEST_LINE:
                raise _line_too_long()
        block = b"".join([self._first_line, rest, chunk.removesuffix(b"\x1a")])
        self._refuse_cut_short(block)
        yield self._split(block, True)[0]

    def _refuse_cut_short(self, block: bytes) -> None:
        """A last line with no end, and fewer cells than any before it, would pass as a row of blanks."""
        line = block[block.rfind(b"\n") + 1 :].decode()
        if line.count('"') % 2 == 0:
            cells = next(_records(iter([line]), self._separator), [])
            has_values = any(map(grid.is_number, cells[1:]))
            if has_values and len(cells) < min(self._shortest, len(self._columns)):
                raise InputError(
                    f"it seems cut short: its last line has {len(cells)} of {len(self._columns)} cells and "
                    "no line end; if the rest are meant to be blank, end the line"
                )

    def _split(self, block: bytes, is_last: bool) -> tuple[pl.DataFrame, bytes]:
        """The rows of a block, and any unfinished row at its end."""
        has_quotes = b'"' in block
        end = _end_of_quotations(block) if has_quotes and not is_last else len(block)
        frame = None
        if end and self._separator != " " and not (has_quotes and self._padded):
            frame = self._split_quickly(block if end == len(block) else block[:end])
        rest = block[end:]
        if frame is None:
            rows, rest = _complete_rows(
                block[len(self._first_line) :], self._separator, self._padded, is_last
            )
            frame = self._with_faults(rows)
        return grid.drop_empty_rows(frame), rest

    def _split_quickly(self, block: bytes) -> pl.DataFrame | None:
        try:
            frame = pl.read_csv(block, has_header=False, schema=self._schema, separator=self._separator)[1:]
        except pl.exceptions.PolarsError:
            return None
        if _has_long_line(block) and any(
            (cells.str.len_chars() > limits.LONGEST_CELL).any() for cells in frame
        ):
            raise limits.cell_too_long()
        return frame.select(pl.all().str.strip_chars_start(" ")) if self._padded else frame

    def _with_faults(self, rows: list[list[str]]) -> pl.DataFrame:
        """A row with more cells than the header may be shifted anywhere, so none of its values is trusted."""
        width = len(self._columns)
        frame = _as_frame(rows, self._columns)
        faults = {
            index: f"the row has {len(row)} cells, but the header has {width}; it ends "
            + repr(self._separator.join(row[width - 1 :])[:80])
            for index, row in enumerate(rows)
            if len(row) > width and any(row) and (self._separator == "," or any(map(str.strip, row[width:])))
        }
        if not faults:
            return frame
        notes = pl.Series(FAULT_COLUMN, dtype=pl.String).clear(len(rows))
        return frame.with_columns(notes.scatter(list(faults), list(faults.values())))


def _end_of_quotations(block: bytes) -> int:
    """The end of the last line that closes all quotations, or 0 if none of the last hundred does."""
    end, quotes = len(block), block.count(b'"')
    for _ in range(100):
        if quotes % 2 == 0:
            return end
        previous = block.rfind(b"\n", 0, end - 1) + 1
        quotes -= block.count(b'"', previous, end)
        end = previous
    return 0


def _has_long_line(block: bytes) -> bool:
    """Whether some stretch of half the longest cell has no line end in it."""
    step = limits.LONGEST_CELL // 2
    return any(block.find(b"\n", start, start + step) < 0 for start in range(0, len(block) - step, step))
