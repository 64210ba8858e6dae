"""A file or standard input as a stream of UTF-8, whatever its compression and encoding."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import ExitStack
from importlib import import_module
from typing import IO, cast

from relicglass.errors import InputError

_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ\0": "lzma"}
# UTF-32's little-endian mark begins with UTF-16's.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def decompressed(file: io.BufferedReader, stack: ExitStack) -> IO[bytes]:
    start = file.peek(8)
    for magic, module in _COMPRESSIONS.items():
        if start.startswith(magic):
            return cast("IO[bytes]", stack.enter_context(import_module(module).open(file, "rb")))
    return file


class Utf8Stream:
    """Text that is plain ASCII so far has no encoding yet: the first other byte decides, wherever it is."""

    def __init__(self, file: IO[bytes], encoding: str | None) -> None:
        self._file = file
        self._decoder = codecs.getincrementaldecoder(encoding)() if encoding else None
        self.encoding = encoding

    def chunks(self, first_size: int, size: int) -> Iterator[bytes]:
        chunk = self._read(first_size)
        yield self._as_utf8(chunk).removeprefix(codecs.BOM_UTF8)
        while chunk:
            yield self._as_utf8(chunk := self._read(size))

    def _read(self, size: int) -> bytes:
        try:
            return self._file.read(size)
        except Exception as error:
            # Each compression library has errors of its own.
            raise InputError(f"it is damaged or cut short ({error})") from None

    def _as_utf8(self, chunk: bytes) -> bytes:
        if self._decoder is None:
            if chunk.isascii() and b"\0" not in chunk[:4]:
                return chunk
            # The detector needs whole characters.
            chunk += self._read(1 << 16)
            self.encoding = _detect(chunk)
            self._decoder = codecs.getincrementaldecoder(self.encoding)()
        try:
            text = self._decoder.decode(chunk, final=not chunk)
        except UnicodeError:
            raise InputError(
                f"it is not all {self.encoding} text; name its encoding with --encoding"
            ) from None
        return text.encode()


def _detect(chunk: bytes) -> str:
    if marked := next((name for mark, name in _BYTE_ORDER_MARKS.items() if chunk.startswith(mark)), None):
        return marked
    try:
        if b"\0" not in chunk[:4]:
            codecs.utf_8_decode(chunk, "strict", False)
            return "utf-8"
    except UnicodeDecodeError:
        pass
    from charset_normalizer import from_bytes

    if b"\0" in chunk[:4]:
        sample, candidates = chunk[:4096], ["utf_16_le", "utf_16_be"]
    else:
        # Digits would drown the few words that tell. In `Köln`, `öl` is also a character of GBK, but a rare
        # one: the common ones are pairs of bytes above ASCII.
        lines = chunk.splitlines()
        sample = b"\n".join([line for line in lines[:-1] if not line.isascii()][:200] or lines[-1:])
        runs = re.findall(rb"[\x80-\xff]+", sample)
        candidates = (
            ["cp1252"] if sum(len(run) == 1 for run in runs) > len(runs) / 2 else ["gb18030", "cp1252"]
        )
    best = from_bytes(sample, cp_isolation=candidates, threshold=1.0).best()
    if best is None:
        raise InputError("it is not a table, or its text encoding is unknown; if it is text, add --encoding")
    return best.encoding
