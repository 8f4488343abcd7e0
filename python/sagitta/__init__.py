"""Tracking from Python: on data frames, or on NumPy, CuPy and PyTorch arrays.

    import sagitta
    events = sagitta.simulate("my-detector.yaml", field=2.0, events=20)
    study = sagitta.reconstruct(events.hits, detector="my-detector.yaml", field=2.0)
    study.tracks.pt.hist()

    workflow = sagitta.Workflow(sagitta.path("config/seeding.yaml"))
    result = workflow.run({"spacepoints": {"x": x, "y": y, "z": z}})
    result["seeds"]["weight"]
"""

from ._library import Error, path, version
from ._result import Collection, Result
from ._study import Study
from ._tracking import reconstruct, sensors, simulate
from ._workflow import Workflow

__all__ = [
    "Collection",
    "Error",
    "Result",
    "Study",
    "Workflow",
    "path",
    "reconstruct",
    "sensors",
    "simulate",
    "version",
]
