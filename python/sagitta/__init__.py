"""Runs Sagitta workflows on NumPy arrays, or on CuPy or PyTorch ones.

    import sagitta
    workflow = sagitta.Workflow(sagitta.path("config/seeding.yaml"))
    result = workflow.run({"spacepoints": {"x": x, "y": y, "z": z}})
    result["seeds"]["weight"]
"""

from ._library import Error, path, version
from ._workflow import Result, Workflow

__all__ = ["Error", "Result", "Workflow", "path", "version"]
