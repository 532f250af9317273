"""Totals are left out, and rows that only look like them are kept."""

import pandas as pd
import pytest

from ravine.tables.formats import delimited

GROUPS = {
    "North": [(11, 117), (13, 130), (19, 210)],
    "South": [(8, 75), (12, 131)],
    "East": [(9, 95)],
}
DATA = [sales for rows in GROUPS.values() for _, sales in rows]


def report(label, on_top=False, grand="Grand Total,72,758\n"):
    text = "region,staff,sales\n"
    for name, rows in GROUPS.items():
        total = f"{label.format(name)},{sum(r[0] for r in rows)},{sum(r[1] for r in rows)}\n"
        body = "".join(f"{name},{staff},{sales}\n" for staff, sales in rows)
        text += total + body if on_top else body + total
    return text + grand


@pytest.mark.parametrize("label", ["{} Total", "Total {}", "Subtotal", "Total", "{} Ergebnis"])
@pytest.mark.parametrize("on_top", [False, True])
@pytest.mark.parametrize("grand", ["", "Grand Total,72,758\n"])
def test_subtotals_are_skipped(label, on_top, grand, load):
    found = load(report(label, on_top, grand))
    assert found.frame["sales"].tolist() == DATA
    assert "as totals" in found.notices[0] and "--keep-line" in found.notices[0]


def test_subtotals_of_subtotals_across_blocks(cells, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", 64)
    year = report("{} Total", grand="Year Total,72,758\n")
    assert cells(year + year.partition("\n")[2] * 2)["sales"] == DATA * 3


def test_a_subtotal_that_does_not_add_up_is_refused_until_settled(cells, refusal):
    text = report("{} Total", grand="").replace("South Total,20,206", "South Total,25,250")
    assert "--skip-line 8" in refusal(text)
    assert cells(text, skip_lines=8)["sales"] == DATA
    assert cells(text, keep_lines=8)["sales"] == [*DATA[:5], 250, *DATA[5:]]


@pytest.mark.parametrize(
    "text",
    [
        "name,age,height\nAnna,31,168\nBen,45,181\nCleo,41,170\nMax,39,190\n",  # 39 is the mean
        "state,year,price\nCA,2020,610\nNY,2020,420\nSC,2020,210\nSD,2020,205\n",
        "name,age\nAnna,31\nBen,45\nMin,38\nMax,38\n",
        "film,year,takings\nJaws,1990,4\nAlien,1990,7\nTotal Recall,1990,9\n",
        "rating,year,a,b\nGood,2020,4,1\nBad,2020,7,2\nAverage,2020,9,8\n",
        "test,value\nTotal protein,7\nSodium,140\nTotal bilirubin,1\nPotassium,4\nUrea,5\n",
        "sex,rate\nTotal,5.5\nMale,6\nFemale,5\nTotal,7.5\nMale,8\nFemale,7\n",
        "x,y\n1,\n2,\n3,\n6,\n",  # waiting for predictions of y
    ],
)
def test_real_rows_are_kept(text, load):
    assert len(load(text).frame) == text.count("\n") - 1


def test_statistics_that_stand_with_a_mean_are_skipped(cells):
    text = "name,age,height\nAnna,30,160\nBen,40,180\nMax,50,170\n"
    assert cells(text + "Total,120,510\n")["age"] == [30, 40, 50]
    text = text.replace("Max", "Cleo") + "Min,30,160\nMax,50,180\nMean,40,170\nSD,10,10\n"
    assert cells(text)["age"] == [30, 40, 50]


@pytest.mark.parametrize("labels", [range(12), [f"s{n}" for n in range(12)]])
def test_a_description_from_pandas_is_skipped(labels, load):
    table = pd.DataFrame({"a": range(12), "b": [n * n / 4 for n in range(12)]}, labels)
    assert load(pd.concat([table, table.describe()]).to_csv()).frame["a"].tolist() == [*range(12)]


def test_a_last_row_of_a_quarter_is_data(load):
    assert len(load("share,size\n10%,1\n50%,2\n25%,3\n").frame) == 3
