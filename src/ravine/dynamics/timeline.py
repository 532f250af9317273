"""The grid of time: a step for each row of a table, for each missing row, and for later ones."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from pandas.tseries.frequencies import to_offset

from ravine.arrays import Bools, Floats, Ints
from ravine.data.clocks import date_form, join_parts, part_of, read_times, split_parts, written
from ravine.encoding.columns import Column, days, describe_column, name_row
from ravine.errors import InputError, setting

SHORT_GAP = 10  # rows in a row that may lack a value; a longer gap ends a network's run
_JITTER, _SLIP = 0.25, 0.02  # of a step: by which one stamp may be off, and the mean step
_THURSDAY, _MONTH = 3, 365.2425 / 12  # the weekday of day 0, and the days in a month
_ANCHORS = "ME", "MS", "BME", "BMS"  # a month's last or first day, or working day
_CALENDAR = 0.003  # days. Longer steps follow people's hours, and shorter ones a machine's


@dataclass(frozen=True)
class Order:
    """The column that gives each row's time, and the step from one row to the next."""

    column: Column
    step: float = 0.0  # in its units, or days, or slots; 0 until it is found
    workdays: bool = False  # the slots are Monday to Friday
    form: str = ""  # how numbers or text stand for dates, as `strftime` has it
    slots: tuple[float, ...] = ()  # the only times of the week that occur, in days from Monday
    zone: str = ""  # whose wall clock the steps follow
    parts: tuple[Column, ...] = ()  # finer ones, such as a month beside a year
    anchor: str = ""  # the day that monthly stamps keep to, as pandas names it

    @classmethod
    def of(cls, frame: pd.DataFrame, name: str, parts: tuple[Column, ...]) -> Self:
        cells, zone = frame[name], str(getattr(frame[name].dtype, "tz", ""))
        zone = "" if "(" in zone else zone  # one with no name reads as "tzfile(...)"
        order = cls(describe_column(cells), form=date_form(cells), zone=zone, parts=parts)
        if order.column.kind == "category" and not order.form:
            raise InputError(f"The order {order.name!r} must hold numbers or dates, and not text.")
        stamps = np.unique(pd.Series(order.values(frame)).dropna())
        if not order.is_dated or len(stamps) < 2 or np.median(np.diff(stamps)) < _CALENDAR:
            return replace(order, zone="")
        slots, dates = _open_slots(stamps), pd.to_datetime(stamps[-100:], unit="D")
        shares = {key: np.mean(dates.map(to_offset(key).is_on_offset)) for key in _ANCHORS}
        anchor = max(shares, key=shares.__getitem__) if max(shares.values()) > 0.8 else ""
        return replace(order, slots=slots, workdays=slots == (0, 1, 2, 3, 4), anchor=anchor)

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def is_dated(self) -> bool:
        has_year = bool(self.parts) and part_of(self.column) == "year"
        return self.column.kind == "date" or bool(self.form) or has_year

    @property
    def months(self) -> int:
        """The step in calendar months, or 0."""
        months = round(self.step / _MONTH)
        return months if self.is_dated and abs(self.step - months * _MONTH) < 0.6 * months else 0

    @property
    def seasons(self) -> list[int]:
        """The rows in a day, a week and a year, of those that have several."""
        days = len({int(slot) for slot in self.slots}) or 7  # of a week, that have rows
        week = (len(self.slots) or 7) / self.step  # rows
        return sorted({round(week * n) for n in (1 / days, 1, 12 * _MONTH / 7)} - {0, 1})

    def values(self, frame: pd.DataFrame) -> Floats:
        values = read_times(self.column, frame, self.form)
        values = join_parts(values, self.column, self.parts, frame) if self.parts else values
        if self.zone:
            local = pd.to_datetime(values, unit="D", utc=True).tz_convert(self.zone)
            values = days(local.tz_localize(None).to_numpy())
        return values

    def times(self, frame: pd.DataFrame) -> Floats:
        """Return each row's time, on a scale that skips closed days and hours."""
        slots = (0, 1, 2, 3, 4) if self.workdays else self.slots
        if not slots:
            return self.values(frame)
        weeks, within = np.divmod(self.values(frame) + _THURSDAY - slots[0], 7)
        places = np.interp(within + slots[0], [*slots, slots[0] + 7], np.arange(len(slots) + 1))
        return np.asarray(len(slots) * weeks + places)

    def after(self, last: float, count: int) -> pd.Series:
        """Return the numbers or dates that follow the time `last`. Dates keep to their calendar."""
        later = last + self.step * np.arange(1, count + 1)
        if not self.is_dated:
            return pd.Series(later.round(9) if (later % 1).any() else later.astype(int))
        if slots := (0, 1, 2, 3, 4) if self.workdays else self.slots:
            weeks, places = np.divmod(later.round().astype(int), len(slots))
            later = 7 * weeks + np.take(slots, places) - _THURSDAY
        dates = pd.DatetimeIndex((later * 86_400_000).round().astype("M8[ms]")).as_unit("us")
        if self.months:
            start = pd.Timestamp(round(last * 86_400), unit="s").as_unit("us")
            anchor = self.anchor or ("ME" if start.is_month_end else "")
            month = to_offset(anchor) if anchor else pd.DateOffset(months=1)
            start = start.replace(day=1) if anchor else start  # a holiday may have moved the stamp
            dates = pd.date_range(start, periods=count + 1, freq=month * self.months)[1:]
        zone = self.zone or ("UTC" if self.column.notation.zoned else None)
        return pd.Series(dates.tz_localize(zone, np.ones(count, bool), "shift_forward"))

    def cells(self, times: pd.Series) -> dict[str, pd.Series]:
        """Write times from `after` as the table's reader would give them, by column."""
        cells = {self.name: times.dt.tz_convert(None) if self.column.notation.zoned else times}
        if self.column.is_clock:
            cells[self.name] = pd.to_timedelta(times, unit="s")
        if self.parts:
            dates = times if self.is_dated else pd.to_datetime(times, unit="D").dt.round("s")
            cells = split_parts([self.column, *self.parts], dates)
        if self.form:
            kind = int if self.column.kind == "number" else str
            cells[self.name] = written(times, self.form).astype(kind)
        return cells


def _open_slots(stamps: Floats) -> tuple[float, ...]:
    """Return the times of the week that occur, if others are missing every week or every day."""
    step = np.median(np.diff(stamps))
    for cycle in 7, 1:
        slots = np.unique(np.round((stamps + _THURSDAY) * 1440) % (1440 * cycle)) / 1440
        cycles = np.ptp(stamps) / cycle
        if cycles >= 2 and len(slots) < min(0.9 * cycle / step, len(stamps) / cycles / 0.8):
            return tuple(np.add.outer(np.arange(0, 7, cycle), slots).ravel().tolist())
    return ()


@dataclass(frozen=True, eq=False)
class Timeline:
    """Records laid end to end, with a step for every tick of time."""

    steps: Ints  # for each row of the table, its step
    rows: Ints  # for each step, its row of the table, or -1
    firsts: Bools  # the steps that begin a record
    order: Order | None  # with its step

    @classmethod
    def of(
        cls, frame: pd.DataFrame, order: Order | None, group: str | None, idle: Bools, bridge: bool
    ) -> Self:
        """Lay out a table's rows in time. Without an `order`, they are taken as they come.

        An `idle` row, such as a logger's remark, has no values and need not keep to the grid.
        A long pause begins a new record, unless it is to be `bridge`d and the rows outnumber it.
        """
        records = pd.factorize(frame[group])[0] if group in frame else np.zeros(len(frame), int)
        times = order.times(frame) if order else np.zeros(len(frame))
        for what, blank in ("group", records < 0), ("time", np.isnan(times)):
            if blank.any():
                raise InputError(f"There is no {what} in {name_row(frame.index[blank], 0)}.")
        rows = np.lexsort([times, records])
        firsts, idle = np.diff(records[rows], prepend=-1) != 0, idle[rows]
        ticks = np.ones(len(rows), int)  # steps since the row before
        if order and not firsts.all():
            order, lapses = _lapses(order, times[rows], firsts, idle)
            ticks = _ticks(lapses, order, frame.iloc[rows], idle | np.roll(idle, 1), firsts)
            pauses = ticks > SHORT_GAP + 1
            firsts |= pauses & (ticks * pauses.sum() > len(rows)) if bridge else pauses
        places = np.cumsum(np.where(firsts, 1, ticks)) - 1
        row_of_step = np.full(places[-1] + 1, -1)
        row_of_step[places[idle]], row_of_step[places[~idle]] = rows[idle], rows[~idle]
        return cls(places[np.argsort(rows)], row_of_step, np.bincount(places, firsts) > 0, order)

    @property
    def records(self) -> list[slice]:
        starts = np.flatnonzero(self.firsts).tolist()
        return list(map(slice, starts, [*starts[1:], len(self.rows)]))

    def stamps(self, frame: pd.DataFrame) -> Floats | None:
        """Return each step's value of the order, if there is one."""
        return self.scatter(self.order.values(frame)[:, None])[:, 0] if self.order else None

    def scatter(self, values: Floats) -> Floats:
        """Turn the table's rows x columns into steps x columns, with gaps for a missing row."""
        return np.where(self.rows[:, None] < 0, np.nan, values[self.rows])


def _lapses(order: Order, times: Floats, firsts: Bools, idle: Bools) -> tuple[Order, Floats]:
    """Return the order with its step, and the steps from each sorted time to the one before."""
    known = pd.Series(times).mask(idle & ~firsts).ffill().to_numpy()
    lapses = np.diff(known)[~firsts[1:]]
    if not order.step and lapses.any():
        middle = np.quantile(lapses[lapses > 0], 0.5, method="lower")
        order = replace(order, step=float(lapses[abs(lapses - middle) <= _JITTER * middle].mean()))
        order = replace(order, step=order.months * _MONTH or order.step)
    step = order.step or 1
    on_grid = known / step + np.round((times - known) / step)
    return order, np.where(firsts, 1, np.diff(on_grid, prepend=0))


def _ticks(lapses: Floats, order: Order, frame: pd.DataFrame, idle: Bools, firsts: Bools) -> Ints:
    """Return each lapse as a whole number of steps, or refuse rows that keep to no grid."""
    repeats = (lapses == 0) & ~idle
    if order.is_dated:  # clocks go back in the small hours of a Sunday
        repeats &= abs((order.values(frame) + _THURSDAY - 6) % 7 * 24 - 2.25) > 1.75
    if repeats.any():
        raise InputError(
            f"The time {order.name!r} repeats, in {name_row(frame.index[repeats], 0)}. Keep one "
            "row for each time, or name several records with " + setting("group") + "."
        )
    ticks = np.minimum(lapses, 1e9).round()
    short = ~firsts & (ticks <= SHORT_GAP + 1)
    off = np.where(short, lapses - np.maximum(ticks, (lapses > 0) & ~idle), 0)
    is_sparse = short.sum() < max(2 / 3 * ticks[short].sum(), np.count_nonzero(~firsts) / 2)
    if is_sparse or abs(off).max() > _JITTER or abs(off.sum()) > max(0.5, _SLIP * len(off)):
        place = int(np.argmax(ticks > 1 if is_sparse else abs(off)))
        unit = " days" if order.is_dated and not order.slots else ""
        raise InputError(
            f"The time {order.name!r} must go in even steps of {order.step:.4g}{unit}, but "
            f"{name_row(frame.index, place)} comes {lapses[place] * order.step:.4g}{unit} after "
            f"the one before. Resample the table at even times."
        )
    return np.asarray(ticks, int)


def ages(marked: Bools) -> Ints:
    """Count, for each step, the steps since the last marked one, or since before the first."""
    steps = np.arange(len(marked))
    return np.asarray(steps - np.maximum.accumulate(np.where(marked, steps, -1)))


def since_measured(outputs: Floats) -> Ints:
    """Count, for each of steps x outputs, the steps since every output was measured."""
    return ages(np.isnan(outputs).sum(axis=1) == 0)


def lasting_gaps(values: Floats, firsts: Bools) -> Bools:
    """Mark the gaps in steps x columns that are long, or that begin or end a record."""
    steps = np.arange(len(values), dtype=float)[:, None]
    known = pd.DataFrame(np.where(np.isnan(values), np.nan, steps)).groupby(np.cumsum(firsts))
    return np.asarray(~(known.bfill() - known.ffill() <= SHORT_GAP + 1), bool)
