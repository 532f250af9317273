"""The report of a dynamic model."""

from functools import partial
from itertools import islice

import numpy as np

from ravine.dynamics import summary
from ravine.dynamics.fit import DynamicFit
from ravine.dynamics.linear import linearize, response
from ravine.dynamics.model import DynamicModel
from ravine.errors import Aside
from ravine.evaluation.new_rows import free_run_alarm
from ravine.model import Measures
from ravine.model.wording import figure
from ravine.plot import dynamics as draw
from ravine.report.page import Bar, Origin, Page, Picture, Section, Table, Verdict, short
from ravine.report.pictures import picture
from ravine.report.tables import first_of
from ravine.text import count, listed, listing
from ravine.training.loop import STOPS

_MOST_OUTPUTS, _MOST_RESPONSES, _CLOSE_UP = 6, 12, 300


def dynamic_page(fit: DynamicFit, origin: Origin) -> Page:
    model = fit.model
    outputs = range(min(len(model.names), _MOST_OUTPUTS))
    sections = [_free_run(fit, outputs), _errors(fit, outputs)]
    sections += [_responses(model)] if model.columns and model.members else []
    sections += [_choice(model)] if model.summary.tried else []
    if notes := [*origin.reading, *(str(each) for each in model.notices if each.is_omission)]:
        sections.append(Section("How the table was read", "", notes=notes))
    title = f"A dynamic model of {listing(list(map(short, model.names)), 3)}"
    subtitle = f"{count(model.summary.rows, 'row')} in {count(model.summary.records, 'record')}"
    if fit.fresh:
        subtitle = f"{count(fit.fresh.rows, 'row')} scored · fitted on {subtitle}"
    return Page(title, subtitle, _verdict(fit), sections, origin)


def _longest_run(model: DynamicModel) -> str:
    step, unit = draw.time_step(model)
    return f"{figure(model.summary.horizon * step)} {unit}"


def _errors_in_words(model: DynamicModel, measures: Measures) -> str:
    """Give each output's RMS error, since their units may differ."""
    if len(model.names) == 1:
        return figure(measures.error)
    pairs = zip(model.names, measures.rms, strict=True)
    return listed([f"{figure(rms)} for {short(name)!r}" for name, rms in pairs], most=_MOST_OUTPUTS)


def _headline(fit: DynamicFit) -> str:
    model, found = fit.model, fit.model.summary
    runs, stated = _longest_run(model), _errors_in_words(model, found.validation)
    if not fit.fresh:
        return f"Running free for up to {runs} on held-out rows, its RMS error is {stated}."
    text = (
        f"Running free over this table, its RMS error is {_errors_in_words(model, fit.fresh)}. "
        f"Its fit stated {stated}, for runs of up to {runs}."
    )
    return f"{free_run_alarm(fit.fresh, found.validation)} {text}".lstrip()


def _bars(fit: DynamicFit) -> tuple[str, list[Bar]]:
    """Return what the bars measure, and the model's beside those that it is judged by."""
    model, found = fit.model, fit.model.summary
    others = {label: measures for label, (measures, _) in found.rivals(model.lags).items()}
    own = others.pop("This model")
    if fit.fresh:
        truth = np.where(np.isnan(fit.ran), np.nan, model.layout.decode(fit.signals.measured))
        guess = model.layout.measure(truth, model.layout.decode(np.zeros_like(truth)))
        own, others = fit.fresh, {"Guessing the mean": guess, "As its fit stated": found.validation}
    if len(model.names) == 1:
        every = {"This model": own} | others
        bars = [Bar(k, m.error, figure(m.error), m is own) for k, m in every.items()]
        return "RMS error of a free run", bars
    label, baseline = list(others.items())[-1]
    each = zip(model.names[:_MOST_OUTPUTS], own.rms, baseline.rms, strict=False)
    bars = [Bar(short(k), a / b, f"{a / b:,.0%}", True) for k, a, b in each if a is not None and b]
    return "Each output's RMS error, as a share", [*bars, Bar(label, 1, "100%", False)]


def _verdict(fit: DynamicFit) -> Verdict:
    model, found = fit.model, fit.model.summary
    details = [
        f"It is {model.size}, and sees {summary.design(model.lags, model.layout)}.",
        f"A run starts from {count(model.lags.past, 'measured row')}.",
    ]
    cautions = [str(notice) for notice in model.notices if not notice.is_omission]
    if found.stop:
        cautions.append(f"The fit was cut short, as {STOPS[found.stop]}.")
    cautions.append(
        "The error holds while the system, and the size and pace of its signals, stay as they were "
        "in the fit's record."
        + Aside(" Predicting flags rows beyond its range as outside_training.")
    )
    measure, bars = _bars(fit)
    return Verdict(_headline(fit), details, cautions, f"{measure} (less is better)", bars)


def _free_run(fit: DynamicFit, outputs: range) -> Section:
    parts, rows = list[Picture](), len(fit.ran)
    for output in outputs:
        name, run = short(fit.model.names[output]), partial(draw.free_run, fit=fit, output=output)
        errors = partial(draw.free_run_errors, fit=fit, output=output)
        parts.append(picture(name, "", partial(run, rows=slice(rows)), height=2.8))
        parts.append(picture(f"The error in {name}", "", errors, height=2.8))
        if rows > 2 * _CLOSE_UP:
            worst = int(np.nanargmax(np.abs(fit.ran - fit.signals.measured)[:, output]))
            first = int(np.clip(worst - _CLOSE_UP // 2, 0, rows - _CLOSE_UP))
            close_up = partial(run, rows=slice(first, first + _CLOSE_UP))
            parts.append(picture("Around the largest error", "", close_up, height=2.8))
    lead = "The model is given the first measured rows, and from there on only the inputs. "
    if not fit.fresh:
        lead += "Each stretch is run without what was learned from it, and a new run begins "
        lead += f"after at most {_longest_run(fit.model)}. "
    lead += first_of(len(outputs), len(fit.model.names), "outputs")
    return Section("The free run", lead, parts)


def _errors(fit: DynamicFit, outputs: range) -> Section:
    parts = []
    for output, name in zip(outputs, map(short, fit.model.names), strict=False):
        parts += [
            picture(
                f"{name}: error by horizon, in the fit",
                "From many starts in the held-out stretches of the table that it learned from.",
                partial(draw.by_horizon, model=fit.model, output=output),
            ),
            picture(
                f"{name}: what the error follows",
                "Grey is chance, for independent errors. An error that follows itself is a slow "
                "disturbance or a drift. One that follows an input is an effect that was missed.",
                partial(draw.correlations, fit=fit, output=output),
            ),
        ]
    return Section("The errors", "", parts)


def _responses(model: DynamicModel) -> Section:
    outputs, names = len(model.names), list(map(short, model.layout.names))
    system = linearize(model, np.zeros(len(names)))
    every, gains, parts = response(system), {}, []
    for source, output in islice(np.ndindex(system.D.T.shape), _MOST_RESPONSES):
        name = f"{names[outputs + source]} → {names[output]}"
        step = partial(draw.step_response, model=model, channel=outputs + source, output=output)
        parts.append(picture(name, "", step, height=3.0))
        gains[name] = every[:, output, source]
    bode = partial(draw.bode, model=model, gains=dict(islice(gains.items(), _MOST_OUTPUTS)))
    parts += [
        picture("Frequency response: gain", "", partial(bode, phase=False)),
        picture("Frequency response: phase", "", partial(bode, phase=True)),
        picture("Poles", "Those in the circle are stable.", partial(draw.poles, moves=system.A)),
    ]
    means = [f"{names[k]} = {figure(model.layout.centre[k])}" for k in range(outputs, len(names))]
    lead = (
        f"The inputs rest at {listed(means, most=12)}, but before a step a category is at its "
        "first level. All this holds only for signals as fast and as slow as those in the record. "
    )
    return Section("Responses", lead + first_of(len(gains), system.D.size, "responses"), parts)


def _choice(model: DynamicModel) -> Section:
    heads, *rows = summary.tried_table(model.summary, model.layout)
    lead = (
        "Each was judged by free runs on held-out stretches, before its last training. Of those "
        "that did about as well, the smallest was kept."
    )
    if len(model.names) > 1:
        lead += " Errors are in standard deviations of the outputs."
    return Section("What was tried", lead, [Table("", "", heads, rows, "tff")])
