"""`shap.KernelExplainer`, given ravine's quickest way to predict: on arrays, in its kernel."""

import logging
import time
import warnings
from functools import cache

import numpy as np
import shap

from benchmarks.harness import serve
from ravine.loading import load_model
from ravine.prediction import load_kernel


@cache
def _scorer(path):
    model = load_model(path)
    load_kernel()
    model.scores(np.zeros((1, len(model.columns))))
    return lambda values: model.scores(values)[:, 0]


def explain(path, values, background, coalitions, summary=None, size=None):
    """CPU seconds for each row, and the parts. Making the background's summary is not timed."""
    score = _scorer(path)
    np.random.seed(0)
    background = getattr(shap, summary)(background, size) if summary else background
    started = time.process_time()
    explainer = shap.KernelExplainer(score, background)
    parts = explainer.shap_values(values, nsamples=coalitions, l1_reg=False, silent=True)
    return (time.process_time() - started) / len(values), parts


if __name__ == "__main__":
    logging.getLogger("shap").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", "Linear regression equation is singular")
    serve(f"shap {shap.__version__}", explain)
