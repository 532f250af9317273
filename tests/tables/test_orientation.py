"""Matrices and JSON objects, which may hold a sample in each row or in each column."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from command_line import run
from scipy.io import savemat

import ravine


def noise(*shape):
    return np.random.default_rng(shape).normal(size=shape).round(3)


def mat(**variables):
    savemat(content := io.BytesIO(), variables)
    return content.getvalue()


def words(*cells):
    return np.array(cells, object)


WAVES = np.arange(400.0, 600)
SPLIT = {"Xa": noise(70, 5), "ya": noise(70, 1), "Xb": noise(30, 5), "yb": noise(30, 1)}


@pytest.mark.parametrize(
    ("variables", "shape"),
    [
        ({"X": noise(100, 5), "mu": noise(1, 5), "cov": noise(5, 5)}, (100, 5)),
        ({"X": noise(100, 30), "y": noise(100, 1)}, (100, 31)),
        ({"x": noise(2, 100), "t": noise(2, 100)}, (100, 4)),
        ({"x": noise(3, 100), "mu": noise(3, 1), "y": noise(100)}, (100, 4)),
        ({"x": noise(3, 100), "time": np.arange(100.0)}, (100, 4)),
        ({"X": noise(100, 12), "mu": noise(12), "y": noise(100)}, (100, 13)),
        ({"X": noise(100, 20), "Y": noise(100, 20)}, (100, 40)),
        ({"stress": noise(40), "strain": noise(40), "value": noise(40)}, (40, 3)),
        ({"x": noise(13, 250), "t": noise(1, 250)}, (250, 14)),
        ({"spectra": noise(60, 200), "waves": WAVES, "y": noise(60, 1)}, (60, 201)),
        ({"spectra": noise(60, 100)}, (60, 100)),
        ({"X": noise(90, 4), "kind": words(*"ab" * 45), "units": words(*"mmss")}, (90, 5)),
        ({"a": {"b": {"X": noise(40, 2)}, "y": noise(40)}}, (40, 3)),
        ({"runs": np.array([(1.5, "oak"), (2, "elm")], [("x", "O"), ("wood", "O")])}, (2, 2)),
    ],
)
def test_matlab_files_keep_their_rows(variables, shape, load):
    assert load(mat(**variables)).frame.shape == shape


@pytest.mark.parametrize(
    "variables",
    [
        {"X": noise(10, 200), "waves": WAVES},
        {"X": noise(30, 200), "waves": WAVES},
        {"X": noise(200, 30), "y": noise(1, 30)},
        {"X": noise(8, 200), "mu": noise(8, 1)},
        {"X": noise(8, 200)},
        {"X": noise(3, 8)},
        {"X": noise(64, 500)},
        {"X": noise(4, 200), "y": noise(4)},
        {"X": noise(200, 12), "y": noise(12)},
    ],
)
def test_a_matrix_that_could_run_either_way_is_refused(variables, load, refusal):
    content, (height, width) = mat(**variables), variables["X"].shape
    assert "--no-transpose for the first, or --transpose" in refusal(content)
    assert len(load(content, transpose=False).frame) == height
    assert len(load(content, transpose=True).frame) == width


def test_matlab_headings_name_the_columns_only_if_they_are_sure(load):
    data, names = noise(100, 3), words("a", "b", "c")
    frame = load(mat(data=data, colheaders=names, textdata=names)).frame
    pd.testing.assert_frame_equal(frame, pd.DataFrame(data, columns=["a", "b", "c"]))
    assert list(load(mat(data=data, names=["ab ", "c  ", "def"])).frame) == ["ab", "c", "def"]
    assert "data_1" in load(mat(data=data, names=names, units=words("m", "s", "K"))).frame
    assert "data_1" in load(mat(data=data, names=names, more=data)).frame


def test_several_matlab_variables_can_be_named(load, refusal, save):
    assert "--sheet 'Xa' --sheet 'ya'" in refusal(mat(**SPLIT))
    assert load(mat(**SPLIT), sheet=["Xb", "yb"]).frame["yb"].tolist() == [*SPLIT["yb"].ravel()]
    assert "several tables" in refusal(mat(**SPLIT), sheet=["Xa", "yb"])
    sideways = mat(X=noise(200, 30), y=noise(1, 30), waves=WAVES)
    assert load(sideways, sheet=["X", "y"]).frame.shape == (30, 201)
    line = ["inspect", str(save(mat(**SPLIT))), "--sheet", "Xb", "--sheet", "yb"]
    assert "30 rows and 6 columns" in run(line).stdout


@pytest.mark.parametrize(
    "shapes",
    [
        {"Xa": (50, 3), "ya": (50, 1), "Xb": (50, 3), "yb": (50, 1)},
        {"train": (50, 4), "test": (50, 4)},
        {"x_train": (50,), "y_train": (50,), "x_val": (50,), "y_val": (50,)},
    ],
)
def test_training_and_test_sets_of_one_length_are_joined_only_if_asked(shapes, load, refusal):
    content = mat(**{name: noise(*shape) for name, shape in shapes.items()})
    assert "one table or two. Name those to read with --sheet" in refusal(content)
    half, whole = (list(shapes)[:end] for end in (len(shapes) // 2, None))
    assert load(content, sheet=whole).frame.size == 2 * load(content, sheet=half).frame.size


def test_empty_matlab_cells_are_gaps(cells):
    empty = np.zeros((0, 0))
    content = mat(wood=words("oak", empty, "", "elm"), x=words(1.5, 2.5, empty, 4.0))
    assert cells(content) == {"wood": ["oak", None, None, "elm"], "x": [1.5, 2.5, None, 4]}


def test_a_model_knows_which_way_a_few_new_rows_run(load):
    kinds = {f"X_{place}": "number" for place in range(1, 11)}
    for matrix in noise(3, 10), noise(10, 3):
        assert load(mat(X=matrix), kinds).frame.shape == (3, 10)


def test_numpy_arrays_and_json_lists_of_columns_are_turned_only_if_asked(load, refusal):
    np.save(content := io.BytesIO(), noise(3, 100))
    for each in content.getvalue(), json.dumps(noise(3, 100).tolist()):
        assert "3 rows or 100" in refusal(each)
        np.testing.assert_array_equal(load(each, transpose=True).frame, noise(3, 100).T)
        assert load(each, transpose=False).frame.shape == (3, 100)


INDEXES = {
    "numbered": range(50),
    "shuffled": np.random.default_rng(0).permutation(500)[:50],
    "named": [f"s{n}" for n in range(50)],
    "dated": pd.date_range("2024-03-01", periods=50, freq="h"),
}


@pytest.mark.filterwarnings("ignore:The default .*epoch")
@pytest.mark.parametrize("orient", ["columns", "index", "split", "table", "records"])
@pytest.mark.parametrize("names", [["a", "b", "c"], ["900", "902", "904"]])
@pytest.mark.parametrize("index", INDEXES)
def test_json_from_pandas_keeps_its_rows_and_its_index(orient, names, index, save):
    frame = pd.DataFrame(noise(50, 3), INDEXES[index], names)
    found = ravine.read_table(save(frame.to_json(orient=orient)))
    assert list(found) == names
    np.testing.assert_array_equal(found, frame)
    if index in ("named", "dated") and orient != "records":
        assert found.index.tolist() == frame.index.tolist()


def test_json_that_could_run_either_way_is_refused(load, refusal):
    text = pd.DataFrame(noise(30, 200), [f"s{n}" for n in range(30)], WAVES.astype(int)).to_json()
    assert "30 rows or 200" in refusal(text)
    assert len(load(text, transpose=False).frame) == 30
    assert "applies only to" in refusal("a,b\n1,2\n", transpose=True)


@pytest.mark.parametrize("shape", [(3, 8), (6, 20), (12, 40)])
def test_a_small_wide_frame_in_json_is_never_turned(shape, load, refusal):
    frame = pd.DataFrame(noise(*shape)).add_prefix("v")
    assert load(frame.to_json()).frame.shape == shape
    assert f"{shape[0]} rows or {shape[1]}" in refusal(frame.add_prefix("s", axis=0).to_json())


@pytest.mark.parametrize("orient", ["index", "columns"])
@pytest.mark.parametrize("shape", [(8, 20), (14, 200), (32, 11)])
def test_json_with_names_both_ways_goes_by_its_types_or_is_refused(orient, shape, save, refusal):
    frame = pd.DataFrame(noise(*shape)).add_prefix("v").add_prefix("s", axis=0)
    assert "--transpose" in refusal(frame.to_json(orient=orient))
    mixed = frame.assign(v3="oak")
    found = ravine.read_table(save(mixed.to_json(orient=orient)))
    assert found.index.tolist() == mixed.index.tolist()
    assert found.to_dict("list") == mixed.to_dict("list")


@pytest.mark.parametrize("orient", ["index", "columns"])
def test_rounded_wavelengths_in_json_are_no_row_numbers(orient, load):
    frame = pd.DataFrame(noise(10, 200), columns=np.arange(900, 1400, 2.5).astype(int))
    assert load(frame.to_json(orient=orient)).frame.shape == (10, 200)


@pytest.mark.parametrize("form", ["columns", "records", "split", "csv", "parquet"])
def test_long_identifiers_beside_a_gap_are_not_rounded(form, cells):
    ids = pd.array([1234567890123456789, None, 1234567890123456788], "Int64")
    frame = pd.DataFrame({"id": ids.astype(object), "x": [1.5, 2.5, 3.5]})
    writers = {"csv": frame.to_csv, "parquet": frame.to_parquet}
    found = cells(writers[form]() if form in writers else frame.to_json(orient=form))
    assert found["id"] == ["1234567890123456789", None, "1234567890123456788"]


def test_matlab_variables_that_are_left_out_are_named(load):
    table = load(mat(y=noise(50), images=noise(50, 4, 4), rate=50))
    assert table.notices[0] == "Read the variables of 50 rows, not 'images' and 'rate' (--sheet)."


def test_json_keeps_a_target_beside_its_data(load):
    X, y = noise(20, 2), noise(20)
    held = {"data": X.tolist(), "target": y.tolist(), "feature_names": ["a", "b"]}
    assert load(json.dumps(held)).frame.to_dict("list") == {
        "a": X[:, 0].tolist(),
        "b": X[:, 1].tolist(),
        "target": y.tolist(),
    }


def test_two_variables_that_matlab_saved_as_text_are_refused(load):
    rows = [*noise(30, 3), *noise(30, 1)]
    text = "".join("".join(f"  {cell: .7e}" for cell in row) + "\n" for row in rows)
    with pytest.raises(ravine.InputError, match=r"two tables.*(1-30|range\(1, 31\))"):
        load(text)
    assert load(text, skip_lines=tuple(range(1, 31))).frame.shape == (30, 1)
