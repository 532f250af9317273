"""MATLAB, NumPy, JSON and Stata files, and the formats that are refused by name."""

import gzip
import io
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

TABLE = {"x": [0.1 + 0.2, None, 3.5], "n": [1, 2, 3], "wood": ["oak", "elm", None]}
RECORDS = [dict(zip(TABLE, row, strict=True)) for row in zip(*TABLE.values(), strict=True)]
X = np.arange(8.0).reshape(4, 2) / 4
XY = {"X_1": X[:, 0].tolist(), "X_2": X[:, 1].tolist(), "y": [1, 2, 3, 5]}


def saved(save, *arguments, **options):
    save(content := io.BytesIO(), *arguments, **options)
    return content.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(RECORDS),
        "\ufeff" + json.dumps(RECORDS, indent=2).replace("null", "NaN"),
        json.dumps(TABLE),
        json.dumps({"source": "lab", "data": RECORDS}),
        json.dumps({"columns": list(TABLE), "data": [list(r.values()) for r in RECORDS]}),
        json.dumps({name: dict(enumerate(values)) for name, values in TABLE.items()}),
        json.dumps(dict(enumerate(RECORDS))),
        "".join(json.dumps(record) + "\r\n" for record in RECORDS),
        "\r".join(map(json.dumps, RECORDS)),
    ],
)
def test_json(text, cells):
    assert cells(text) == cells(gzip.compress(text.encode())) == TABLE


def test_json_of_one_record_and_with_nested_ones(cells, load):
    assert cells('{"x": 1, "code": "12"}\n') == {"x": [1], "code": ["12"]}
    text = '{"at": {"x": 1}, "day": "2026-02-03", "tags": [1]}\n{"at": {"x": 2}, "tags": []}\n'
    assert "tags" not in cells(text) and "Left out column 'tags'" in load(text).notices[0]
    found = cells(text, untyped="tags")
    assert found["at.x"] == [1, 2] and found["day"] == ["2026-02-03", None]


@pytest.mark.parametrize(
    "variables",
    [
        {"X": X, "y": XY["y"], "rate": 50, "title": "run", "limits": [0, 1, 2]},
        {"X": X.T, "y": XY["y"]},  # a sample in each column
        {"run": {"X": X, "y": XY["y"]}},
    ],
)
def test_matlab(variables, cells):
    assert cells(saved(savemat, variables, do_compression=True)) == XY


def test_choosing_a_matlab_variable(load, cells, refusal):
    content = saved(savemat, {"X": X, "limits": [0, 1, 2], "w": np.array(list("abca"), object)})
    assert cells(content)["w"] == list("abca")
    assert "not 'limits' (--sheet)" in load(content).notices[0]
    assert cells(content, sheet="limits") == {"limits": [0, 1, 2]}
    assert "Did you mean 'limits'" in refusal(content, sheet="limit")
    assert "no vector or matrix" in refusal(saved(savemat, {"rate": 50}))


def test_numpy(cells):
    plain = {"column_1": XY["X_1"], "column_2": XY["X_2"]}
    assert cells(saved(np.save, X)) == cells(saved(np.save, X.astype(">f4"))) == plain
    named = np.array([(1.5, "oak")], [("x", "f8"), ("wood", "U5")])
    assert cells(saved(np.save, named)) == {"x": [1.5], "wood": ["oak"]}


def test_an_array_of_objects_is_never_unpickled(refusal, tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    assert "NumPy" in refusal(saved(np.save, np.array([Trap()], object)))
    assert "pickle" in refusal(pickle.dumps(Trap()))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("version", [114, 118])
def test_stata(version, cells):
    frame = pd.DataFrame(TABLE).astype({"wood": "category"})
    assert cells(saved(frame.to_stata, write_index=False, version=version)) == TABLE


@pytest.mark.parametrize(
    ("content", "part"),
    [
        (b"$FL2@(#) SPSS DATA FILE", "SPSS"),
        (b"\0" * 12 + b"\xc2\xea\x81\x60", "SAS"),
        (gzip.compress(b"RDX3\nX\n\0\0\0\3"), "an R file"),
        (saved(np.savez, x=X), "NumPy archive"),
        (b"\x89HDF\r\n", "HDF5"),
        (b"MATLAB 7.3 MAT-file", "-v7"),
        (saved(savemat, {"X": X})[:-20], "MATLAB file is damaged"),
        (saved(np.save, X)[:-20], "NumPy file is damaged"),
        (saved(np.save, np.zeros((2, 2, 2))), "holds no table"),
        (saved(np.save, np.zeros((0, 2))), "no rows"),
        (saved(pd.DataFrame(XY).to_stata)[:-20], "Stata file is damaged"),
        (json.dumps(RECORDS)[:-20], "JSON file is damaged"),
        ('// run 4\n{"x":1,"y":2}\n{"x":3,"y":4}\n', "JSON file is damaged"),
    ],
    ids=range(13),
)
def test_refusals(content, part, refusal):
    assert part in refusal(content)


def test_stata_numbers_with_a_few_labels_stay_numbers(load):
    frame = pd.DataFrame({"age": [50, 70, 89], "answer": [0, 1, 2]}, dtype="int16")
    labels = {"age": {89: "89 or older"}, "answer": {0: "yes", 1: "other", 2: "other"}}
    table = load(saved(frame.to_stata, write_index=False, value_labels=labels))
    assert table.frame.to_dict("list") == {"age": [50, 70, 89], "answer": ["yes", "other", "other"]}
    assert "in which 89 is '89 or older'" in table.notices[0]


@pytest.mark.parametrize(
    ("start", "name"),
    [
        ("~Version\nVERS. 2.0 : x\n~A DEPT GR\n", "LAS"),
        ("# A remark\n" * 40 + "\n~V\nWRAP. YES : x\n~A\n", "LAS"),
        ("##TITLE=Film\n##JCAMP-DX=4.24\n##XYDATA=(X++(Y..Y))\n", "JCAMP"),
        ("# Created by Octave 9.2.0\n# name: x\n# type: matrix\n# rows: 3\n# columns: 2\n", "-v7"),
        ("# name: x\r\n# type: matrix\r\n", "Octave"),
        ("%%MatrixMarket matrix array real general\n", "Matrix Market"),
    ],
)
def test_text_formats_that_are_no_plain_table_are_refused_by_name(start, name, refusal):
    assert name in refusal(start + "1.5 2\n2.5 3\n3.5 4\n")
