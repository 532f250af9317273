"""Files and in-memory tables become typed DataFrames. docs/data.md gives the rules.

A file passes through `formats` (its cells), `layout` (which rows are data) and `columns` (what
each column holds), which judge single cells by `cells`. The rest of ravine imports only from here.
"""

from ravine.tables.cells.categories import TRUTHS
from ravine.tables.cells.gaps import MARKERS, find_codes, gap_codes
from ravine.tables.columns.convert import cell_text
from ravine.tables.frames import as_frame, as_kind, float_columns, kind_of, renamed
from ravine.tables.names import check_width, default_names, folded, made_up, match_name, match_names
from ravine.tables.notation import CLOCK, Known, Notation, Reading, reading_of, readings_of, record
from ravine.tables.options import Kind, ReadOptions, several
from ravine.tables.passes import FirstPass, NoRowsError, SecondPass, decide
from ravine.tables.reader import ParsedTable, read, read_chunks, read_table, scan
from ravine.tables.rows import BLANKS, TEXT, plain
