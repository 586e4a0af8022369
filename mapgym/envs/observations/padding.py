"""How large the arrays of a graph observation are: the option `pad_to`."""

from collections.abc import Sequence

from mapgym.envs import supply
from mapgym.envs.observations.graph import Extent, view_of
from mapgym.envs.options import OWN_INSTANCES, Options
from mapgym.errors import UsageError
from mapgym.graphs.interface import Instance
from mapgym.tasks.task import SPLITS, Featurizer, Task


def extent_for_split(task: Task, options: Options, featurizer: Featurizer | None) -> Extent:
    """By default it covers all the id's splits, since libraries test a policy in the space that it was trained in."""
    if options.pad_to is not None:
        return _as_asked(options, _of_split(task, options.split, options, featurizer))
    splits = [split for split in SPLITS if len(task.dataset(split, options.settings))]
    return Extent.covering(_of_split(task, split, options, featurizer) for split in splits)


def extent_for_instances(instances: Sequence[Instance], options: Options, is_sample: bool) -> Extent:
    view = view_of(instances[0])
    names = view.node_names(instances[0])
    for index, instance in enumerate(instances):
        if view.node_names(instance) != names:
            raise UsageError(
                f"Instances 0 and {index} have different labels. A graph observation has columns for each label, so "
                "all must share theirs. A score of -inf rules one out."
            )
    return _as_asked(
        options, _of_sample(instances, options) if is_sample else Extent.covering(map(Extent.of, instances))
    )


def _of_split(task: Task, split: str, options: Options, featurizer: Featurizer | None) -> Extent:
    instances = supply.from_split(task, split, options.settings, featurizer).instances
    if task.fresh is not None and split == "train":
        return _of_sample(instances, options)

    def measure() -> list[int]:
        return list(Extent.covering(map(Extent.of, instances)))

    maker = instances[0].featurizer
    if maker is None:
        return Extent(*measure())
    return Extent(*maker.cached("extent", [maker.digest, task.dataset(split, options.settings).digest], measure))


def _of_sample(instances: Sequence[Instance], options: Options) -> Extent:
    """With room for fresh instances that are larger: by as much as those of the sample differ, up to a quarter."""
    if isinstance(options.pad_to, tuple | list):
        return Extent.covering(map(Extent.of, instances))
    sizes = zip(*map(Extent.of, instances), strict=True)
    return Extent(*(max(each) + min(max(each) - min(each), max(each) // 4) for each in sizes))


def _as_asked(options: Options, needed: Extent) -> Extent:
    if options.pad_to is None or options.pad_to == OWN_INSTANCES:
        return needed
    nodes, edges = map(int, options.pad_to)
    if nodes < needed.nodes or edges < needed.edges:
        raise UsageError(
            f"pad_to={options.pad_to!r} is too small: the instances have up to {needed.nodes:,} nodes and "
            f"{needed.edges:,} edges."
        )
    return Extent(nodes, edges, max(nodes, needed.groups))
