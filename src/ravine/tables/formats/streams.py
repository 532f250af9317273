"""Opening a file or standard input, as bytes and as text, so that it can be read twice."""

import codecs
import gzip
import io
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, cast

from ravine.errors import InputError
from ravine.files import FilePath

MAX_LINE = 1 << 24  # characters
_SAMPLE = 1 << 18  # bytes
_PIECE = 1 << 16  # characters


@contextmanager
def opened(source: FilePath) -> Iterator[IO[bytes]]:
    """A stream that can seek, unzipped if need be. A failure to read it becomes an InputError."""
    try:
        with ExitStack() as stack:
            stream: IO[bytes]
            if source == "-":
                stream = sys.stdin.buffer
            else:
                stream = stack.enter_context(Path(source).expanduser().open("rb"))
            if source == "-" or not stream.seekable():
                spool = stack.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(stream, spool)
                stream = spool
            if first_bytes(stream).startswith(b"\x1f\x8b"):
                stream = cast(IO[bytes], stack.enter_context(gzip.GzipFile(None, "rb", 9, stream)))
            yield stream
    except UnicodeError as error:
        raise InputError(
            f"Cannot read {source} as {getattr(error, 'encoding', 'that')} text. "
            "Name its encoding with --encoding, or save it as UTF-8."
        ) from error
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
        raise InputError(f"Cannot read {source}: {reason}.") from error


def first_bytes(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    start = stream.read(8)
    stream.seek(0)
    return start


def find_encoding(stream: IO[bytes]) -> str:
    """The encoding of the first stretch that is not ASCII, as a file may be larger than memory."""
    stream.seek(0)
    while (sample := stream.read(_SAMPLE)) and sample.isascii():
        pass
    if not sample:
        return "utf-8"
    from bs4 import UnicodeDammit

    ending = bytearray(sample[-1:])
    while not ending[-1:].isascii() and (more := stream.read(4)):  # finish the last character
        ending += more
    guess = UnicodeDammit(sample + ending[1:], user_encodings=["utf-8", "cp1252"])
    return guess.original_encoding or "utf-8"


class Text:
    """One pass through a file's text, counting its lines."""

    def __init__(self, stream: IO[bytes], encoding: str) -> None:
        stream.seek(0)
        self._text = _Borrowed(stream, encoding, newline="")
        self._scratch = io.BytesIO()
        self.line = 0  # the last one given out by iteration

    def __iter__(self) -> "Text":
        return self

    def __next__(self) -> str:
        if not (line := self._rest_of_line()):
            raise StopIteration
        self.line += 1
        return line.removeprefix("\ufeff")

    def stretch(self, size: int) -> bytes:
        """Whole lines of about `size` bytes, as UTF-8. The caller adds their number to `line`."""
        lines = self._scratch  # reused and filled piecemeal, since fresh memory is slow
        lines.seek(0)
        while lines.tell() < size and (piece := self._text.read(min(size, _PIECE))):
            lines.write(piece.encode())
        lines.write(self._rest_of_line().encode())
        return bytes(lines.getbuffer()[: lines.tell()]).removeprefix(codecs.BOM_UTF8)

    def _rest_of_line(self) -> str:
        line = self._text.readline(MAX_LINE)
        if len(line) == MAX_LINE:
            raise InputError(f"The file has a line beyond the limit of {MAX_LINE:,} characters.")
        return line


class _Borrowed(io.TextIOWrapper):
    def close(self) -> None:
        """Leave the bytes open for the next pass."""
