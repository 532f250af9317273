"""A model's arithmetic as sheets of formulas. No formula holds any of the user's text.

`values` are references to a cell for each column. It holds a number, or "" for a gap.
"""

from ravine.export.book import Book, Cell, Formula, Sheet, letter
from ravine.export.parts import STEPS, Net, axes_of, net_of
from ravine.maps.model import MapModel
from ravine.model.model import Model

_STEPS = "+".join(f"{slope}*MEDIAN({-knot},{{0}},{knot})" for knot, slope in STEPS)
_STEPWISE = f"IF(ABS({{0}})>{STEPS[-1][0]},SIGN({{0}}),{_STEPS})"
_ACTIVATIONS = {
    "linear": "{0}",
    "relu": "MAX(0,{0})",
    "tanh": "TANH({0})",
    "logistic": "0.5+0.5*TANH(0.5*{0})",
    "stepwise": f"0.5+0.5*{_STEPWISE}",
    "stepwise_symmetric": _STEPWISE,
}
_SHAPES = {
    "line": "{z}",
    "squash": "SIGN({z})*ASINH(ABS({z}))",  # Excel's ASINH loses digits far below 0
    "ramp": "MEDIAN(-1,{z},1)",
    "wave": "SIN(2*PI()*MOD({z},1))",
    "gap": 'IF({value}="",1,0)',
    "level": "IF({x}={offset},1,0)",
    "lookup": "IF({x}<0,0,INDEX({table},1+{offset}+{x}))",
}


def committee(book: Book, model: Model, values: list[str]) -> list[str]:
    """References to the targets; or to the likeliest class, and then each one's probability."""
    sheet, parts = book.sheet("Scores", 24), []
    for number, member in enumerate(model.members, 1):
        own = book.sheet(f"Network {number}", 24)
        parts.append(_network(own, net_of(member), model, values))
    rows = [list(map(Formula, row)) for row in zip(*parts, strict=True)]
    rows = [[], *rows] if len(model.classes) == 2 else rows  # the first of two keeps a score of 0
    sheet.heading("", "Score", *(f"Network {number + 1}" for number in range(len(parts))))
    for name, row in zip(model.names, rows, strict=True):
        sheet.add(name, Formula(f"SUM(C{sheet.row}:{letter(len(parts) + 1)}{sheet.row})"), *row)
    count = len(rows)
    if not model.classes:
        return [sheet.at(f"B{2 + place}") for place in range(count)]
    scores, names = f"$B$2:$B${1 + count}", f"$A$2:$A${1 + count}"
    sheet.heading("", "Odds", "Probability")
    odds, found = f"$B${sheet.row}:$B${sheet.row + count - 1}", []
    for place, name in enumerate(model.names):
        power = Formula(f"EXP(MAX(-700,B{2 + place}-MAX({scores})))")
        found.append(sheet.add(name, power, Formula(f"B{sheet.row}/SUM({odds})")))
    sheet.add()
    best = sheet.add("Likeliest", Formula(f"INDEX({names},MATCH(MAX({scores}),{scores},0))"))
    return [sheet.at(f"B{best}"), *(sheet.at(f"C{row}") for row in found)]


def _network(sheet: Sheet, net: Net, model: Model, values: list[str]) -> list[str]:
    """References to its part of each score. A layer has a row for each input, and a column of
    weights for each unit.
    """
    signal = _features(sheet, net, model, values)
    names = [model.columns[feature.column].name for feature in net.features]
    for number, (activation, units) in enumerate(net.layers, 1):
        labels = [f"Unit {unit + 1}" for unit in range(len(units))]
        sheet.heading(f"Layer {number}: {activation}", "Input", *labels)
        first = sheet.row
        cells: list[Cell] = [*map(Formula, signal), 1.0]
        for name, cell, row in zip([*names, "Bias"], cells, units.T.tolist(), strict=True):
            last = sheet.add(name, cell, *row)
        letters = [letter(2 + unit) for unit in range(len(units))]
        sums = [f"SUMPRODUCT($B{first}:$B{last},{c}{first}:{c}{last})" for c in letters]
        total = sheet.add("Sum", "", *map(Formula, sums))
        signal = [_ACTIVATIONS[activation].format(f"{c}{total}") for c in letters]
        names = labels
    decoding = ["Centre", "Spread", "Gain", "Limit"] * bool(net.outputs)
    sheet.heading("Outputs", "Output", "Share", "Part of score", *decoding)
    found = []
    for place, formula in enumerate(signal):
        r, numbers, score = sheet.row, list[float](), f"B{sheet.row}"
        if net.outputs:
            centre, spread, gain, limit = net.outputs[place]
            numbers, score = [centre, spread], f"(E{r}+F{r}*B{r})"
            if limit is not None:
                numbers, score = [*numbers, gain, limit], f"G{r}*SINH(MEDIAN(-H{r},{score},H{r}))"
        sheet.add(names[place], Formula(formula), net.share, Formula(f"C{r}*{score}"), *numbers)
        found.append(sheet.at(f"D{r}"))
    return found


def _features(sheet: Sheet, net: Net, model: Model, values: list[str]) -> list[str]:
    """A formula for each of the network's inputs."""
    sheet.heading("Features", "Shape", "Value", "For a gap", "Offset", "Scale", "Gain")
    start = sheet.row + len(net.features) + 2
    table, formulas = f"$B${start}:$B${start + len(net.table) - 1}", []
    for shape, column, *numbers in net.features:
        r, value = sheet.row, values[column]
        filled = Formula(f'IF({value}="",D{r},{value})')
        sheet.add(model.columns[column].name, shape, filled, *numbers)
        parts = {"x": f"C{r}", "offset": f"E{r}", "z": f"(C{r}-E{r})/F{r}"}
        formulas.append(f"G{r}*" + _SHAPES[shape].format(value=value, table=table, **parts))
    if len(net.table):
        sheet.heading("Lookups", "Value")
        for entry in net.table.tolist():
            sheet.add("", entry)
    return formulas


def nearest_unit(book: Book, model: MapModel, values: list[str]) -> list[str]:
    """References to the unit, its segment and its distance. Each axis has a column."""
    sheet, axes = book.sheet("Map", 16, 12, 16), axes_of(model)
    letters = [letter(3 + place) for place in range(len(axes))]

    def add(label: str, cells: list[float] | list[Formula]) -> str:
        row = sheet.add(label, "", "", *cells)
        return f"$D${row}:${letters[-1]}${row}"

    def each(formula: str) -> list[Formula]:
        cells = []
        for c, axis in zip(letters, axes, strict=True):
            value = values[axis.column]
            x = value if axis.level < 0 else f"IF({value}={axis.level},1,0)"
            cells.append(Formula(formula.format(c=c, value=value, x=x)))
        return cells

    columns = [(model.columns[axis.column], axis.level) for axis in axes]
    names = [c.name if level < 0 else f"{c.name}: {c.levels[level]}" for c, level in columns]
    sheet.heading("Axes", "", "", *names)
    add("Offset", [axis.offset for axis in axes])
    add("Scale", [axis.scale for axis in axes])
    shares = add("Share", [axis.share for axis in axes])
    known = add("Known", each('IF({value}="",0,1)'))
    point = add("Scaled", each("IF({c}5=0,0,({x}-{c}2)/{c}3)"))
    measure = share = f"B{sheet.add('Share known', Formula(f'SUMPRODUCT({shares},{known})'))}"
    if model.space.cosine:
        length = Formula(f"IF({share}=0,0,SQRT(SUMSQ({point})/{share}))")
        measure = f"B{sheet.add('Length', length)}"
        point = add("At length 1", each(f"IF({measure}=0,0,{{c}}6/{measure})"))

    sheet.heading("Unit", "Segment", "Squared distance", *names)
    first = sheet.row
    for unit, (segment, place) in enumerate(zip(model.segments, model.codebook, strict=True)):
        own = f"D{sheet.row}:{letters[-1]}{sheet.row}"
        squares = Formula(f"SUMPRODUCT({known},({point}-{own})^2)")
        last = sheet.add(unit, int(segment), squares, *place.tolist())
    sheet.add()
    least = f"B{sheet.add('Least', Formula(f'MIN(C{first}:C{last})'))}"
    winner = f"MATCH({least},C{first}:C{last},0)"
    results = {
        "Nearest unit": f"{winner}-1",
        "Its segment": f"INDEX(B{first}:B{last},{winner})",
        "Distance": f"SQRT({least}/{share})",
    }
    rows = [sheet.add(name, Formula(f'IF({measure}=0,"",{f})')) for name, f in results.items()]
    return [sheet.at(f"B{row}") for row in rows]
