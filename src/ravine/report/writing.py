"""Choosing and writing the page for a result."""

from threadpoolctl import threadpool_limits

from ravine.evaluation.assessment import Assessment
from ravine.evaluation.comparison import Comparison
from ravine.files import FilePath
from ravine.fitting.assembly import Fit
from ravine.maps.model import MapModel
from ravine.report.comparison import comparison_page
from ravine.report.fit import fit_page
from ravine.report.map import map_page
from ravine.report.page import Origin
from ravine.report.trace import write_trace
from ravine.trace.story import Story

Subject = Fit | Assessment | Comparison | MapModel | Story


def write_report(subject: Subject, path: FilePath, origin: Origin) -> None:
    if isinstance(subject, Story):
        return write_trace(subject, path, origin)
    if isinstance(subject, Comparison):
        page = comparison_page(subject, origin)
    elif isinstance(subject, MapModel):
        page = map_page(subject, origin)
    else:
        with threadpool_limits(1, "blas"):  # the products are small, and idle threads would spin
            shown = Assessment.of_fit(subject) if isinstance(subject, Fit) else subject
            page = fit_page(shown, origin)
    return page.write(path)
