"""A model as C99 with a header: only math.h, no allocation, and no state."""

import re
import unicodedata
from collections.abc import Iterable
from math import isnan
from pathlib import Path

from ravine.encoding import Column
from ravine.errors import InputError
from ravine.export.outline import Outline, spellings
from ravine.export.source import render
from ravine.tables import BLANKS
from ravine.text import distinct

# The keywords of C and C++, and the lower-case macros of compilers and common headers.
_RESERVED = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
    char32_t class co_await co_return co_yield compl complex concept const const_cast consteval
    constexpr constinit continue decltype default delete do double dynamic_cast else enum errno
    explicit export extern false far float for friend goto i386 if imaginary inline int interface
    linux long math_errhandling mutable namespace near new noexcept noreturn not not_eq nullptr
    operator or or_eq private protected public register reinterpret_cast requires restrict return
    short signed sizeof small static static_assert static_cast stderr stdin stdout struct switch
    template this thread_local throw true try typedef typeid typename typeof typeof_unqual union
    unix unsigned using virtual void volatile wchar_t while xor xor_eq
"""


def files(outline: Outline, path: Path) -> dict[Path, bytes]:
    header, columns = path.with_suffix(".h"), outline.model.columns
    if re.search(r"""["'\\]|\?\?""", header.name) or not header.name.isprintable():
        raise InputError(f"C cannot include a file named {header.name!r}. Choose a plainer name.")
    context = {
        "header": header.name,
        "name": _identifier(path.stem, "model"),
        "fields": _fields(columns, "input"),
        "outputs": _fields(getattr(outline.model, "targets", ()), "output"),
        "kinds": {column.kind for column in columns},
        "spellings": _sorted_spellings,
        "blanks": list(map(_string, BLANKS.replace("\0", ""))),
        "string": _string,
        "in_comment": _in_comment,
    }
    templates = {path: "model.c.jinja", header: "model.h.jinja"}
    return {file: render(template, outline, **context) for file, template in templates.items()}


def _identifier(text: str, stem: str) -> str:
    """In lower case, where few macros are."""
    plain = unicodedata.normalize("NFKD", text.casefold())
    words = re.findall("[a-z0-9]+", re.sub("[\u0300-\u036f]", "", plain))
    name = "_".join(words if words and words[0][0].isalpha() else [stem, *words])
    return name[:50].rstrip("_")


def _fields(columns: Iterable[Column], stem: str) -> list[str]:
    reserved = set(_RESERVED.split())
    names = (_identifier(column.name, stem) for column in columns)
    return distinct([f"{name}_" if name in reserved else name for name in names], [])


def _sorted_spellings(column: Column) -> list[tuple[str, str]]:
    """In the order of their bytes, for a binary search. No C string can hold a NUL."""
    found = sorted(spellings(column).items(), key=lambda pair: pair[0].encode())
    return [(text, "GAP" if isnan(v) else str(int(v))) for text, v in found if "\0" not in text]


def _string(text: str) -> str:
    """A literal of the text's UTF-8, with no trigraph, and safe inside a comment too."""
    risky = rb"""[^ -~]|["\\]|(?<=\?)\?|(?<=\*)/|(?<=/)\*"""
    escaped = re.sub(risky, lambda byte: b"\\%03o" % byte[0][0], text.encode())
    return f'"{escaped.decode()}"'


def _in_comment(text: str) -> str:
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", text)
