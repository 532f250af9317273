"""ravine at its defaults, in a process of its own so that its peak memory shows."""

import logging
import resource
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import ravine
from benchmarks.accuracy.suite import LOG_LOSS, error, split
from benchmarks.harness import serve


def run(case, number):
    x, y, test_x, test_y = split(case, number)
    model = (ravine.Classifier if case.classes else ravine.Regressor)(n_jobs=1)
    started = time.process_time()
    model.fit(x, y)
    seconds = time.process_time() - started
    found = {"error": error(case, model, test_x, test_y), "seconds": seconds}
    found |= honesty(case, model, test_x, test_y)
    found["peak"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return {name: float(value) for name, value in found.items()} | {"file": file_megabytes(model)}


def honesty(case, model, inputs, truth):
    """What the model says of its own error, beside what the test rows show."""
    predicted = model.predict(inputs)
    found = {
        "validation": model.validation_error_,
        "flagged": model.outside_training(inputs).mean(),
    }
    if case.measure == LOG_LOSS:
        found["validation"] = model.model_.summary.validation.log_loss
    if case.classes:
        found["calibration"] = calibration_error(model.predict_proba(inputs), predicted == truth)
    else:
        lower, upper = model.predict_interval(inputs, 0.9)
        covered = (lower <= truth) & (truth <= upper)
        found["covered"] = covered.mean()
        found["top"] = covered[predicted >= np.quantile(predicted, 0.9)].mean()
    return found


def file_megabytes(model):
    with TemporaryDirectory() as folder:
        path = Path(folder) / "model.ravine"
        model.save(path)
        return path.stat().st_size / 1e6


def calibration_error(probabilities, right):
    """The mean gap between confidence and accuracy, over ten equal groups of rows."""
    confidence = probabilities.max(axis=1)
    groups = np.array_split(np.argsort(confidence), 10)
    return np.mean([abs(confidence[rows].mean() - right[rows].mean()) for rows in groups])


def warm_up():
    x = np.linspace(0, 1, 80).reshape(-1, 2)
    ravine.Regressor(n_jobs=1).fit(x, x[:, 0] ** 2)
    ravine.Classifier(n_jobs=1).fit(x, x[:, 0] > 0.5)


if __name__ == "__main__":
    logging.getLogger("ravine").setLevel(logging.ERROR)
    warm_up()
    serve(f"ravine {ravine.__version__}", run)
