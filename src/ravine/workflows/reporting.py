"""Writing the page of any result, with a distilled stand-in for a model that is too large."""

from dataclasses import replace

import numpy as np

from ravine.data import Dataset, Examples, Fold, thinned
from ravine.dynamics.fit import DynamicFit
from ravine.encoding import FeatureOptions
from ravine.evaluation.assessment import Assessment
from ravine.evaluation.comparison import Comparison
from ravine.files import FilePath
from ravine.fitting import tuning
from ravine.fitting.assembly import Fit
from ravine.fitting.trial import TrainingTask, run_trial
from ravine.maps.model import MapModel
from ravine.model import Model, Recipe
from ravine.model.wording import figure
from ravine.report import profiler, writing
from ravine.report.comparison import comparison_page
from ravine.report.dynamic import dynamic_page
from ravine.report.fit import fit_page
from ravine.report.map import map_page
from ravine.report.page import Origin, Page, Section
from ravine.report.verdict import measures
from ravine.text import count
from ravine.threads import one_blas_thread
from ravine.trace.story import Story

Subject = Fit | Assessment | Comparison | MapModel | DynamicFit | Story

_FEWEST_ROWS = 20  # a made-up row needs real neighbours, and some rows must be left to check on
_HIDDEN, _EPOCHS = (128, 64), 40
_BINS, _MOST_BINNED, _MOST_FEATURES = 24, 100, 1000  # so that it has under 400,000 weights
_LABELLING, _FEWEST_TAUGHT = 4e10, 5000  # multiplications to label made-up rows, and their least
_CHECKED_SHARE, _MOST_CHECKED = 8, 2000  # one row in so many is kept from the student


def write_report(subject: Subject, path: FilePath, origin: Origin) -> None:
    match subject:
        case Story():
            writing.write_trace(subject, path, origin)
        case Comparison():
            writing.write_page(comparison_page(subject, origin), path)
        case DynamicFit():
            writing.write_page(dynamic_page(subject, origin), path)
        case MapModel():
            writing.write_page(map_page(subject, origin), path)
        case _:
            with one_blas_thread():
                assessment = Assessment.of_fit(subject) if isinstance(subject, Fit) else subject
                writing.write_page(_live_page(fit_page(assessment, origin), assessment), path)


def _live_page(page: Page, assessment: Assessment) -> Page:
    """Return the page with the model running in it, or a distilled copy if that is too large."""
    live = profiler.with_model(page, assessment, assessment.model)
    if not live and len(assessment.examples) >= _FEWEST_ROWS:
        live = profiler.with_model(page, assessment, *_distilled(assessment))
    excuse = Section(profiler.TITLE, "This model is too large to run in a page.")
    return live or replace(page, sections=[excuse, *page.sections])


def _distilled(assessment: Assessment) -> tuple[Model, str]:
    """One network that the model has taught, and a sentence on how far the two differ."""
    model, examples = assessment.model, assessment.examples
    values = model.without_outliers(examples.values)
    examples = replace(examples, values=values, weights=None, given=0)
    rows = np.random.default_rng(0).permutation(len(examples))
    held = thinned(rows[::_CHECKED_SHARE], _MOST_CHECKED)
    fold = Fold(np.setdiff1d(rows, held), held[:0])
    recipe = _recipe(model)
    task = TrainingTask(0, recipe, None, fold, 0, teachers=model.members, half_precision=True)
    student = replace(model, members=(run_trial(Dataset(examples), task).member,))
    return student, _closeness(assessment, student, examples.take(held))


def _recipe(model: Model) -> Recipe:
    columns = len(model.columns)
    wide = columns > _MOST_BINNED
    features = FeatureOptions(keep=_MOST_FEATURES) if wide else FeatureOptions(bins=_BINS)
    rows = np.clip(_LABELLING / model.cost, _FEWEST_TAUGHT, tuning.TAUGHT_ROWS)
    rows = min(rows, tuning.TAUGHT_CELLS / columns)
    return Recipe(_HIDDEN, "relu", tuning.STUDENT, _EPOCHS, features, taught_rows=int(rows))


def _closeness(assessment: Assessment, student: Model, rows: Examples) -> str:
    model, weights = assessment.model, count(student.members[0].weight_count, "weight")
    theirs, own = model.predict(rows.values), student.predict(rows.values)
    if model.classes:
        alike = np.mean(model.choose(theirs) == student.choose(own))
        apart = 100 * np.abs(theirs - own).max(axis=1).mean()
        how = (
            f"it picks the model's class for {alike:.1%}, and its probabilities are off the "
            f"model's by {apart:.2g} percentage points on average"
        )
    else:
        apart = np.sqrt(np.square(theirs - own).mean(axis=0))
        errors = np.array(measures(assessment)[0].rms, float)
        worst = int(np.nan_to_num(apart / np.where(errors > 0, errors, np.nan)).argmax())
        which = f" for {model.names[worst]!r}, its worst target" if len(apart) > 1 else ""
        how = (
            f"it is typically {figure(apart[worst])} (RMS) from the model's prediction{which}, "
            f"where the model's own error is {figure(errors[worst])}"
        )
    return (
        f"The model is too large for a page, so this is a copy distilled into {weights}. "
        f"On {count(len(rows), 'row')} that the copy had not seen, {how}."
    )
