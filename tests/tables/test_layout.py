"""Finding the table in a text file: encoding, delimiter, header, and rows that are not data."""

from random import Random

import pytest

from ravine import InputError
from ravine.limits import MAX_COLUMNS
from ravine.tables import ReadOptions
from ravine.tables.formats import delimited

XY = {"x": [1.5, 2.5, 4.25], "y": [7, 3, 5]}
BODY = "1.5,7\n2.5,3\n4.25,5\n"


@pytest.mark.parametrize(
    ("text", "notice"),
    [
        ("x;y\n1.5;7\n2.5;3\n4.25;5", "semicolons (--delimiter)"),
        ("x\ty\r1.5\t7\r2.5\t3\r4.25\t5\r", "tabs (--delimiter)"),
        ("sep=:\nx:y\n1.5:7\n2.5:3\n4.25:5\n", "':' (--delimiter)"),
        ("   x  y\n 1.5\t7\n 2.5  3\n4.25  5\n", "spaces (--delimiter)"),
        ("x y\n1,5 7\n2,5 3\n4,25 5\n", "decimal mark"),
        ("      x  y\n0   1.5  7\n1   2.5  3\n2  4.25  5\n", "no name"),
        ("| x | y |\n|---|---|\n| 1.5 | 7 |\n| 2.5 | 3 |\n| 4.25 | 5 |\n", "line 2"),
        ("Bench test, March\n\nx,y\n" + BODY, "line 1 as a title"),
        ("# logger 2\n# x,y\n" + BODY, "line 1 as a title or comment"),
        ("x,y\nmm,kg\n" + BODY, "line 2 as units"),
        ("x,y\n[mm],[-]\n" + BODY, "line 2 as units"),
        ("x,y\n-,-\n" + BODY, "line 2"),
        ("x,y\n\nmm,kg\n" + BODY, "line 3 as units"),
        ("Operator:,Bob\nx,y\n" + BODY, "line 1 as a title"),
        ("x\t\ty\n1.5\t7\n2.5\t3\n4.25\t5\n", "spaces (--delimiter)"),
        ("x,y\n1.5,7\n# recalibrated\n2.5,3\n4.25,5\n", "line 3 as a comment"),
        ("x,y\n1.5,7\nx,y\n2.5,3\n4.25,5\n", "line 3 as a repeat"),
        ("x,y\n1.5,7\n,\n\n2.5,3\n4.25,5\n", "empty lines 3 and 4"),
        ("x,y\n" + BODY + "Total,15\n", "line 5 as totals"),
        ("x,y\n" + BODY + ",15\n", "line 5 as totals"),
        ("x,y\n" + BODY + "\nSource: the lab\n", "line 6 as a note"),
    ],
)
def test_each_decision_is_right_and_stated(text, notice, load, cells):
    assert {name: values for name, values in cells(text).items() if name != "column_1"} == XY
    assert any(notice in each for each in load(text).notices)


@pytest.mark.parametrize(
    "text",
    [
        "x,y,\n1.5,7,\n2.5,3,\n4.25,5,\n",
        "x,y\n1.5,7,\n2.5,3\n4.25,5,,\n",
        ' x , y \n 1.5 , "7"\n2.5, 3\n"4.25" ,5\n',
        "x,y\n" + BODY + "\x1a",
    ],
)
def test_stray_delimiters_and_spaces_change_nothing(text, cells):
    assert cells(text) == XY


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-32"])
@pytest.mark.parametrize("header", ["", '"site","y"\n'])
def test_encodings(encoding, header, cells):
    found = cells((header + '"Zürich, €",1\n"Genève",2\n').encode(encoding))
    assert list(found.values()) == [["Zürich, €", "Genève"], [1, 2]]


def test_an_accent_far_into_the_file_decides_the_encoding(cells):
    text = "site,y\n" + "Bern,1\n" * 50_000 + "Genève,2\n"
    assert cells(text.encode("cp1252"))["site"][-1] == "Genève"


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("г,y\nдуб,1\n".encode("cp1251"), {"encoding": "cp1251"}, {"г": ["дуб"], "y": [1]}),
        ("x:y\n1:2\n", {"delimiter": ":"}, {"x": [1], "y": [2]}),
        ("a b\nc d\n", {"delimiter": "none"}, {"a b": ["c d"]}),
        ("1,2\n3,4\n", {"header_line": 1}, {"1": [3], "2": [4]}),
        ("a,b\nx,y\n1,2\n", {"header_line": 2}, {"x": [1], "y": [2]}),
        ("a,b\nc,d\n", {"no_header": True}, {"column_1": ["a", "c"], "column_2": ["b", "d"]}),
        ('x,y\n1,"2\n3,4\n5\n', {"skip_lines": (2, 4)}, {"x": [3], "y": [4]}),
        ("c,y\na,1\nb,2\nsum,3\n", {"keep_lines": 4}, {"c": ["a", "b", "sum"], "y": [1, 2, 3]}),
        ("x,y\n-,-\n1,2\n", {"keep_lines": 2}, {"x": [None, 1], "y": [None, 2]}),
        ("c,y\na,1\n# b,2\n", {"keep_lines": 3}, {"c": ["a", "# b"], "y": [1, 2]}),
    ],
)
def test_each_decision_can_be_overridden(text, options, expected, cells):
    assert cells(text, **options) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("F, kN;T, C\n1,5;2,5\n3,5;4,25\n", {"F, kN": [1.5, 3.5], "T, C": [2.5, 4.25]}),
        ("Run 2, May\n\nF, kN;n\n1,5;2\n3,5;4\n", {"F, kN": [1.5, 3.5], "n": [2, 4]}),
        ("id,tags\n1,3;4;5\n2,3;7;5\n", {"id": [1, 2], "tags": ["3;4;5", "3;7;5"]}),
        ("city\nNew York\nRome\nLa Paz\n", {"city": ["New York", "Rome", "La Paz"]}),
        (
            "car name  mpg\nford torino  17\nvw  26\n",
            {"car name": ["ford torino", "vw"], "mpg": [17, 26]},
        ),
        ("colour,y\n#ff0000,1\n#00ff00,2\n", {"colour": ["#ff0000", "#00ff00"], "y": [1, 2]}),
        ("% fat,y\n1,1\n2,2\n", {"% fat": [1, 2], "y": [1, 2]}),
        ("2020,2021\n1,2\n3,5\n4,4\n", {"2020": [1, 3, 4], "2021": [2, 5, 4]}),
        ("x,y\n1,2\n3,4\n4,6\n", {"x": [1, 3, 4], "y": [2, 4, 6]}),  # a sum by chance
        ('t,y\n"a ""b""\r\nc",1\n5" pipe,2\n', {"t": ['a "b"\r\nc', '5" pipe'], "y": [1, 2]}),
        ("Inputs,,Output\na,b,y\n1,2,3\n", {"a": [1], "b": [2], "y": [3]}),
    ],
)
def test_tables_that_invite_a_wrong_guess(text, expected, cells):
    assert cells(text) == expected


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("x,y\n1,2\n3\n5,6\n", ["line 3", "1 cell", "--skip-line 3"]),
        ("x,y\n1,2\n3,4\n5", ["line 4", "1 cell"]),
        ("x,y\n1,250.5,2\n30.5,4\n12.5,3\n", ["line 2", "3 cells", "--skip-line 2"]),
        ("x y z\n1 2 3\n4 5\n7 8 9\n", ["line 3", "2 cells"]),
        ('x,y\n1,2\n3,"4\n5,6\n', ["quote on line 3", "--skip-line 3"]),
        ('x,t\n1,"a\n2,b\n3,"c"\n4,d\n', ["quote on line 2"]),
        ("x,y\na,b\n1,2\n3,4\n", ["line 1", "line 2", "--header-line 2"]),
        ("c,y\na,1\nb,2\nTotal,9\n", ["'c'", "'Total'", "line 4", "--keep-line 4"]),
        ("\n \n", ["empty"]),
        ("$FL2@(#) SPSS DATA FILE", ["SPSS", "CSV"]),
        (b"%PDF-1.7\n", ["PDF"]),
        ("x,y\n1,2\n".encode("utf-16-le"), ["--encoding"]),
        (b"\x1f\x8b\x08\x00cut", ["cut short"]),
        ("x,y\n1," + "a" * 200_000, ["line 2", "limit"]),
        (",".join(["1"] * (MAX_COLUMNS + 1)), [f"{MAX_COLUMNS:,}", "transpose"]),
    ],
    ids=range(15),
)
def test_refusals(text, parts, refusal):
    message = refusal(text)
    assert all(part in message for part in parts), message


@pytest.mark.parametrize(
    ("row", "part"),
    [("1", "1 cell"), ("1,a,3", "3 cells"), ('1,"a', "never closed"), ("0x1F,a", "'0x1F'")],
)
@pytest.mark.parametrize("line", [150, 301])
def test_a_fault_in_a_later_block_is_named_by_its_line(row, part, line, refusal, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", 256)
    lines = ["x,t", *(f"{n},a" for n in range(300))]
    lines[line - 1] = row
    message = refusal("\n".join(lines))
    assert f"line {line}" in message and part in message


def test_rows_know_their_lines(load):
    assert list(load('Title\n\nt,y\n"a\nb",1\n\nc,2\n').lines) == [4, 7]


@pytest.mark.parametrize(
    ("options", "part"),
    [
        ({"delimiter": "::"}, "delimiter="),
        ({"decimal": ";"}, "decimal="),
        ({"encoding": "latin-99"}, "latin-99"),
        ({"header_line": 0}, "count from 1"),
        ({"header_line": 1, "no_header": True}, "not both"),
        ({"skip_lines": 2, "keep_lines": 2}, "line 2"),
    ],
)
def test_impossible_options(options, part):
    with pytest.raises(InputError, match=part):
        ReadOptions(**options)


@pytest.mark.parametrize(
    ("options", "part"),
    [
        ({"header_line": 9}, "past the end"),
        ({"sheet": 1}, "--sheet"),
        ({"encoding": "ascii"}, "--encoding"),
        ({"numbers": "lod"}, "Did you mean 'load'"),
        ({"numbers": "y", "dates": "y"}, "both"),
    ],
)
def test_options_that_do_not_fit_the_file(options, part, refusal):
    assert part in refusal("load,y\né,2\n", **options)


def test_a_jumble_of_cells_is_read_or_refused_under_any_option(load):
    random, refused = Random(0), 0
    texts = ["1", "2.5", "1,5", "x", "a b", "", "#", "# c", "%", "mm", "Total", "---", '"', "007"]
    options = [{}, {"no_header": True}, {"header_line": 2}, {"keep_lines": 1}, {"decimal": ","}]
    for _ in range(400):
        delimiter, width = random.choice(",;\t "), random.randint(1, 4)
        rows = (delimiter.join(random.choices(texts, k=width)) for _ in range(random.randint(1, 5)))
        try:
            assert len(load("\n".join(rows), **random.choice(options)).lines)
        except InputError:
            refused += 1
    assert 0 < refused < 400


@pytest.mark.parametrize("remark", ["measured on Tuesday", "Measured on Tuesday"])
def test_a_remark_with_a_word_for_each_column_never_passes_for_the_names(remark, load, refusal):
    rows = "".join(f"{n}.5 {n * n} {n % 3}\n" for n in range(20))
    text = f"# t x y\n# {remark}\n{rows}"
    assert "Both line 1 and line 2" in refusal(text) and "--skip-line 2" in refusal(text)
    assert list(load(text, skip_lines=2).frame) == ["t", "x", "y"]
    assert "age" in load(f"# Measured on Tuesday\n# age load wear\n{rows}").frame
    assert "Read a comment as the names (--no-header)." in load(f"# {remark}\n{rows}").notices
    assert load(f"# {remark}\n{rows}", no_header=True).frame.shape == (20, 3)
