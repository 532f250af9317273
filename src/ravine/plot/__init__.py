"""The reports' plots. Each draws on the Matplotlib axes `ax`, or on new ones, and returns them.

Where a plot takes X and y, the table that the model was fitted on gives its held-out predictions,
and any other table is predicted afresh. docs/python.md lists them all.
"""

from ravine.plot.classes import calibration, confusion, precision_recall, roc
from ravine.plot.diagram import network
from ravine.plot.inputs import importance, response
from ravine.plot.landscape import error_surface
from ravine.plot.maps import hits, labels, plane, profiles, u_matrix
from ravine.plot.reasons import explanation
from ravine.plot.regression import predictions, residual_histogram, residuals
from ravine.plot.surfaces import surface
from ravine.plot.training import comparison, history, splits
