"""How a model's table was written settles an ambiguous cell, and refuses one that contradicts."""

import pandas as pd
import pytest

from ravine import InputError, read_table
from ravine.tables import CLOCK, Notation, as_frame, as_kind, reading_of

GERMAN, ENGLISH = ["1.250,5", "980"], ["1,250.5", "980"]
MONTH_FIRST, ZONED, LOCAL = ["02.13.2025"], ["2025-02-13T10:00+01:00"], ["2025-02-13 10:00"]

SETTLED = [
    (GERMAN, ["1.250", "980"], [1250, 980]),
    (GERMAN, ["1.000", "2,5"], [1000, 2.5]),
    (["0,5"], ["1.250"], [1250]),
    (["0.5"], ["1.250"], [1.25]),
    (["0.5"], ["1,5", "1,250"], [1.5, 1.25]),  # the model has never met a comma
    (["7 kg"], ["8kg", "9.5 kg"], [8, 9.5]),
    (["7 kg"], ["8.5"], [8.5]),
    (["1200.5"], ["$1,200.50"], [1200.5]),
    (["15%"], ["0.2"], [0.2]),
    (["13:45"], ["6:00:00", "06:00", "6:00 AM"], [21600] * 3),
    (MONTH_FIRST, ["02.11.2025", "02.12.2025"], ["2025-02-11", "2025-02-12"]),
    (MONTH_FIRST, ["2025-11-02"], ["2025-11-02"]),
    (["13/02/30", "13/02/45"], ["13/02/35"], ["1935-02-13"]),
    (ZONED, ["2025-02-13T10:00Z"], ["2025-02-13 10:00"]),
]
SETTLED_ONLY_WITH_THE_MODEL_AT_HAND = [
    (ENGLISH, ["1,250"], [1250]),
    (GERMAN, ["1,250"], [1.25]),
    (GERMAN, ["1.000", "1"], [1000, 1]),
    (["13/02/2025"], ["02/11/2025"], ["2025-11-02"]),
]
CONTRADICTED = [
    (["7 kg"], ["22 lb"], "'kg'"),
    (["$7"], ["€7"], "'$'"),
    (["7.5"], ["15%"], "no unit"),
    (ZONED, LOCAL, "with a zone"),
    (LOCAL, ZONED, "no zone"),
]
CONTRADICTED_AS_TEXT = [
    (GERMAN, ["1,250.5"], "thousands"),
    (ENGLISH, ["2,5"], "thousands"),
    (MONTH_FIRST, ["13.02.2025"], "month first"),
    (["15%"], ["15"], "'%'"),
    (["13:45"], ["13.75"], CLOCK),
    (["7.5"], ["13:45"], "not a number"),
]


def text(cells):
    return "x,y\n" + "".join(f'"{cell}",a\n' for cell in cells)


@pytest.fixture(params=["file", "frame of text"])
def learn(request, save):
    def learn(cells):
        from_file = request.param == "file"
        column = (read_table(save(text(cells))) if from_file else as_frame({"x": cells}))["x"]
        return "date" if column.dtype.kind == "M" else "number", reading_of(column).notation

    return learn


@pytest.fixture
def ways(load, save):
    """The ways in which new cells reach a model."""
    return {
        "command": lambda c, kind, known: load(text(c), {"x": kind}, None, {"x": known}).frame["x"],
        "text": lambda c, kind, known: pd.Series(c, name="x"),
        "read_table": lambda c, kind, known: read_table(save(text(c)))["x"],
    }


def crossed(everywhere, as_text):
    names = "command", "text", "read_table"
    return [(way, *case) for way in names for case in everywhere + as_text * (way != names[2])]


@pytest.mark.parametrize(
    ("way", "old", "new", "meant"), crossed(SETTLED, SETTLED_ONLY_WITH_THE_MODEL_AT_HAND)
)
def test_a_new_cell_is_read_as_the_old_ones_were(way, old, new, meant, learn, ways):
    kind, known = learn(old)
    found = as_kind(ways[way](new, kind, known), kind, (), known)
    assert found.tolist() == (list(map(pd.Timestamp, meant)) if kind == "date" else meant)


@pytest.mark.parametrize(("way", "old", "new", "part"), crossed(CONTRADICTED, CONTRADICTED_AS_TEXT))
def test_a_cell_that_contradicts_the_model_is_refused(way, old, new, part, learn, ways):
    kind, known = learn(old)
    with pytest.raises(InputError) as caught:
        as_kind(ways[way](new, kind, known), kind, (), known)
    assert part in str(caught.value) and "'x'" in str(caught.value)


def test_a_guess_that_cannot_be_undone_is_refused(save):
    german = Notation(",", grouped=True)
    for column in (
        read_table(save(text(["1.000", "1"])))["x"],  # both became 1
        read_table(save(text(["1.250"])))["x"] * 3,
    ):
        with pytest.raises(InputError, match="decimal=','"):
            as_kind(column, "number", (), german)


@pytest.mark.parametrize(
    ("kind", "known", "cell", "options", "meant"),
    [
        ("number", Notation(",", grouped=True), "1,250.5", {"decimal": "."}, 1250.5),
        ("number", Notation(unit=""), "5 kg", {"numbers": "X"}, 5),
        ("date", Notation(day_first=False), "13.02.2025", {"day_first": True}, "2025-02-13"),
    ],
)
def test_the_option_that_a_refusal_names_settles_it(
    kind, known, cell, options, meant, cells, refusal
):
    model = {"x": kind}, None, {"x": known}
    hint = "--" + next(iter(options)).replace("_", "-").removesuffix("s")
    assert hint in refusal(text([cell]), *model)
    assert cells(text([cell]), *model, **options)["x"] == [meant]


def test_a_file_whose_other_columns_have_changed_style_leaves_the_doubt(refusal, cells):
    kinds, german = dict.fromkeys("ab", "number"), dict.fromkeys("ab", Notation(",", grouped=True))
    german["b"] = Notation(",")
    assert "'1.250'" in refusal("a,b\n1.250,0.5\n", kinds, None, german)
    plain = dict.fromkeys("ab", Notation("."))
    assert cells("a;b\n1,250;0,5\n", kinds, None, plain) == {"a": [1.25], "b": [0.5]}
    assert "--decimal" in refusal("a;b\n1,250;5\n", kinds, None, plain)


def test_each_column_has_its_own_gap_markers(cells):
    known = {"a": Notation(gaps=("-9", "n.d.")), "b": Notation()}
    found = cells("a,b\n-9,-9\nn.d.,1\n", dict.fromkeys("ab", "number"), None, known)
    assert found == {"a": [None, None], "b": [-9, 1]}


def test_the_notation_follows_slices_and_does_not_hinder_saving(save, tmp_path):
    frame = read_table(save(text(["7 kg", "8 kg"])))
    assert reading_of(as_frame(frame.iloc[1:].drop(columns="y"))["x"]).notation.unit == "kg"
    frame.to_parquet(tmp_path / "saved.parquet")
    assert pd.read_parquet(tmp_path / "saved.parquet")["x"].tolist() == [7, 8]


def test_a_stored_number_among_text_keeps_its_decimal_point():
    mixed = pd.Series([1.125, "NA", 2], name="x", dtype=object)
    assert as_kind(mixed, "number", (), Notation(decimal=",")).dropna().tolist() == [1.125, 2]
