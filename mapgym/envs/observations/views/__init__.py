"""Each structure as nodes and edges, for the graph observation."""

from mapgym.envs.observations.views.clustering import ClusteringView
from mapgym.envs.observations.views.labeling import LabelingView
from mapgym.envs.observations.views.view import View
from mapgym.envs.observations.views.walks import FactorGraphView, SignedGraphView

VIEWS: dict[str, type[View]] = {  # by `Instance.STRUCTURE`
    "clustering": ClusteringView,
    "labeling": LabelingView,
    "signed graph": SignedGraphView,
    "factor graph": FactorGraphView,
}

__all__ = ["VIEWS", "View"]
