"""MAP inference in factor graphs, as Gymnasium environments. Importing this registers the ids."""

import importlib
import os
from typing import TYPE_CHECKING, Any

from mapgym import paths, registry
from mapgym.version import __version__ as __version__

if TYPE_CHECKING:
    from mapgym import generators as generators
    from mapgym.agent import Agent as Agent
    from mapgym.agent import Chain as Chain
    from mapgym.agent import Progress as Progress
    from mapgym.apps.align import align as align
    from mapgym.apps.dedupe import dedupe as dedupe
    from mapgym.apps.label import label as label
    from mapgym.apps.solve import solve as solve
    from mapgym.envs.flat import FlatObservation as FlatObservation
    from mapgym.envs.flat import FlatVectorObservation as FlatVectorObservation
    from mapgym.envs.registering import register as register
    from mapgym.errors import MapgymError as MapgymError
    from mapgym.experiments.reproduction import reproduce as reproduce
    from mapgym.formats.models import read_model as read_model
    from mapgym.graphs.alignment import GraphPair as GraphPair
    from mapgym.graphs.capabilities import Reference as Reference
    from mapgym.graphs.clustering import Cardinality as Cardinality
    from mapgym.graphs.clustering import ClusteringGold as ClusteringGold
    from mapgym.graphs.clustering import ClusteringInstance as ClusteringInstance
    from mapgym.graphs.clustering import PairFeature as PairFeature
    from mapgym.graphs.cut import MaxCut as MaxCut
    from mapgym.graphs.factored import FactorGraph as FactorGraph
    from mapgym.graphs.interface import Model as Model
    from mapgym.graphs.interface import Move as Move
    from mapgym.graphs.labeling import Constraint as Constraint
    from mapgym.graphs.labeling import LabelingGold as LabelingGold
    from mapgym.graphs.labeling import LabelingInstance as LabelingInstance
    from mapgym.graphs.labeling import LabelPairs as LabelPairs
    from mapgym.graphs.labeling import LabelSequence as LabelSequence
    from mapgym.graphs.labeling import SequenceScores as SequenceScores
    from mapgym.graphs.labeling import all_of as all_of
    from mapgym.graphs.labeling import any_of as any_of
    from mapgym.graphs.labeling import has as has
    from mapgym.graphs.labeling import total as total
    from mapgym.graphs.signed import SignedGraph as SignedGraph
    from mapgym.leaderboard.comparison import compare as compare
    from mapgym.leaderboard.comparison import merge as merge
    from mapgym.leaderboard.comparison import report as report
    from mapgym.leaderboard.running.evaluation import Result as Result
    from mapgym.leaderboard.running.evaluation import evaluate as evaluate
    from mapgym.leaderboard.verification import verify as verify
    from mapgym.pretrained import load_pretrained as load_pretrained
    from mapgym.training.loading import load_agent as load_agent
    from mapgym.training.making import make_agent as make_agent

_EXPORTS = {
    "mapgym.agent": ("Agent", "Chain", "Progress"),
    "mapgym.training.loading": ("load_agent",),
    "mapgym.training.making": ("make_agent",),
    "mapgym.apps.align": ("align",),
    "mapgym.apps.dedupe": ("dedupe",),
    "mapgym.apps.label": ("label",),
    "mapgym.apps.solve": ("solve",),
    "mapgym.graphs.labeling": (
        "Constraint",
        "LabelingGold",
        "LabelingInstance",
        "LabelPairs",
        "LabelSequence",
        "SequenceScores",
        "all_of",
        "any_of",
        "has",
        "total",
    ),
    "mapgym.experiments.reproduction": ("reproduce",),
    "mapgym.pretrained": ("load_pretrained",),
    "mapgym.formats.models": ("read_model",),
    "mapgym.errors": ("MapgymError",),
    "mapgym.graphs.clustering": ("Cardinality", "ClusteringGold", "ClusteringInstance", "PairFeature"),
    "mapgym.graphs.alignment": ("GraphPair",),
    "mapgym.graphs.interface": ("Model", "Move"),
    "mapgym.graphs.signed": ("SignedGraph",),
    "mapgym.graphs.cut": ("MaxCut",),
    "mapgym.graphs.factored": ("FactorGraph",),
    "mapgym.graphs.capabilities": ("Reference",),
    "mapgym.envs.registering": ("register",),
    "mapgym.envs.flat": ("FlatObservation", "FlatVectorObservation"),
    "mapgym.leaderboard.verification": ("verify",),
    "mapgym.leaderboard.comparison": ("compare", "merge", "report"),
    "mapgym.leaderboard.running.evaluation": ("Result", "evaluate"),
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "generators":
        return importlib.import_module("mapgym.generators")
    if name not in _HOMES:
        raise AttributeError(f"module 'mapgym' has no attribute {name!r}")
    return registry.resolve(f"{_HOMES[name]}:{name}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


registry.register_environments()
if paths.AUDIT_FILE in os.environ:  # a leaderboard's job has started this process, and watches it
    importlib.import_module("mapgym.leaderboard.running.audit")
