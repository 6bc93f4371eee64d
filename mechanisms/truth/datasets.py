"""Makes and opens datasets."""

import dataclasses
import importlib.metadata
import os
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from tqdm import tqdm

import algebra
from algebra import InputError
from mechanisms.api.arm import Arm
from mechanisms.files import load
from mechanisms.geometry import arguments
from mechanisms.geometry.stacks import homogeneous
from mechanisms.kinematics.machine import Machine
from mechanisms.kinematics.platform import Platform
from mechanisms.truth import arms, linkages
from mechanisms.truth import folder as folders
from mechanisms.truth.paths import read_waypoints
from mechanisms.truth.plan import Plan, canonical
from mechanisms.truth.running import connected, run_locally, run_on_cluster
from mechanisms.truth.sampling import SAMPLINGS, Setup, check_path, prepare
from mechanisms.truth.shards import POINT_COLUMN, ROTATION_COLUMN, kinematics_of, mechanism_of
from mechanisms.workspace.measuring import with_limits
from mechanisms.workspace.settings import read_ranges, whole_number

_MOST_SAMPLES, _MOST_SHARDS, _MOST_SHARD_ROWS = 10**10, 10**6, 50_000
_IDENTITY = ("mechanism", "samples", "seed", "sampling", "request")


class Row(NamedTuple):
    """One sample. `poses` are its real modes as 4 x 4 matrices, and `planted` is an index into them or None.

    A linkage's `poses` are its end body's, and `points` has each moving point's place in each mode.
    `rotations` has the other bodies whose points do not show how they are turned.
    An arm's `inputs` are its target, and `joints` has a row for each real solution.
    """

    sample: int
    inputs: np.ndarray
    n_real: int
    poses: np.ndarray
    singularity_distances: np.ndarray
    within_limits: np.ndarray
    planted: int | None
    points: Mapping[str, np.ndarray] = frozendict()
    rotations: Mapping[str, np.ndarray] = frozendict()
    joints: np.ndarray | None = None


def numbers_in(column: pa.ChunkedArray) -> np.ndarray:
    """All the entries of a column of nested lists."""
    array = column.combine_chunks()
    while hasattr(array.type, "value_type"):
        array = array.flatten()
    return array.to_numpy(zero_copy_only=False, writable=True)


def named_columns(table: pa.Table, prefix: str) -> dict[str, pa.ChunkedArray]:
    """Those whose headings start with `prefix`, by the rest of the heading."""
    return {name.removeprefix(prefix): table[name] for name in table.column_names if name.startswith(prefix)}


def _by_name(table: pa.Table, prefix: str, shape: tuple[int, ...], ends: np.ndarray) -> Iterator[dict[str, np.ndarray]]:
    """For each row, its modes' entries in each of these columns."""
    columns = named_columns(table, prefix)
    parts = {name: np.split(numbers_in(column).reshape(-1, *shape), ends) for name, column in columns.items()}
    return ({name: own[row] for name, own in parts.items()} for row in range(len(table)))


class Dataset:
    """The finished shards in a folder. Iterating gives a Row for each sample, and holds one shard in memory."""

    def __init__(self, path: Path, plan: Plan) -> None:
        self.path, self.plan = path, plan
        self._shards = sorted(set(range(plan.shards)) - set(folders.missing_shards(path, plan)))

    @cached_property
    def mechanism(self) -> Machine | Arm:
        return mechanism_of(self.plan.mechanism)

    @property
    def metadata(self) -> dict[str, Any]:
        return dataclasses.asdict(self.plan)

    @property
    def is_complete(self) -> bool:
        return len(self) == self.plan.samples

    def __len__(self) -> int:
        return sum(len(self.plan.rows(shard)) for shard in self._shards)

    def __repr__(self) -> str:
        plan, count = self.plan, f"{len(self)}" + f" of {self.plan.samples}" * (not self.is_complete)
        noun = kind if (kind := plan.mechanism["kind"]) in ("linkage", "robot", "robot-arm") else f"{kind} mechanism"
        text = f"{count} samples of a {noun} (sampling: {plan.sampling}, seed {plan.seed})"
        beyond = "\nHardly any singularity lies within the limits, so these samples go beyond them."
        return text if plan.setup.get("within_limits", True) else text + beyond

    def numbers(self) -> Iterator[int]:
        """Of the samples that are there."""
        return (sample for shard in self._shards for sample in self.plan.rows(shard))

    def holds(self, samples: np.ndarray) -> bool:
        return bool(np.isin(samples // self.plan.shard_rows, self._shards).all())

    def tables(self, columns: list[str] | None = None, samples: np.ndarray | None = None) -> Iterator[pa.Table]:
        """One for each shard, or for each that has some of these `samples`."""
        shards = self._shards if samples is None else np.intersect1d(self._shards, samples // self.plan.shard_rows)
        for path in (folders.shard_path(self.path, shard) for shard in shards):
            try:
                yield pq.ParquetFile(path, page_checksum_verification=True).read(columns)
            except pa.ArrowException, OSError:
                raise InputError(str(path), "the shard is damaged; delete it and make the dataset again") from None

    def table(self, columns: list[str] | None = None) -> pa.Table:
        """All samples in memory; `.to_pandas()` makes it a DataFrame."""
        return pa.concat_tables(self.tables(columns))

    def __iter__(self) -> Iterator[Row]:
        return self.rows()

    def rows(self, samples: np.ndarray | None = None) -> Iterator[Row]:
        """All, or those with these numbers."""
        mechanism, size = self.mechanism, self.mechanism.linkage.motion.dimensions
        inputs: np.ndarray
        for table in self.tables(samples=samples):
            table = table if samples is None else table.filter(np.isin(table["sample"], samples))
            inputs, ends = (
                numbers_in(table["inputs"]).reshape(len(table), -1),
                np.cumsum(np.maximum(table["n_real"], 0)),
            )
            joints: Any = [None] * len(table)
            if isinstance(mechanism, Arm):
                inputs, poses = inputs.reshape(-1, 4, 4) if inputs.shape[1] > size else inputs, np.empty((0, 4, 4))
                joints = np.split(numbers_in(table["joints"]).reshape(-1, len(mechanism.joint_names)), ends)
            else:
                positions, rotations = numbers_in(table["positions"]), numbers_in(table["rotations"])
                poses = homogeneous(positions.reshape(-1, size), rotations.reshape(-1, size, size))
            per_mode = poses, numbers_in(table["singularity_distances"]), numbers_in(table["within_limits"])
            yield from map(
                Row,
                table["sample"].to_pylist(),
                inputs,
                table["n_real"].to_pylist(),
                *(np.split(values, ends) for values in per_mode),
                table["planted"].to_pylist(),
                _by_name(table, POINT_COLUMN, (size,), ends),
                _by_name(table, ROTATION_COLUMN, (size, size), ends),
                joints,
            )


def open_dataset(path: str | os.PathLike[str]) -> Dataset:
    """The dataset in a folder, finished or not."""
    plan = folders.stored_plan(Path(path))
    if plan is None:
        raise InputError(str(path), "there is no dataset here")
    return Dataset(Path(path), plan)


def _shard_rows(samples: int, given: int | None) -> int:
    """By default, enough shards to share out and to lose little in a crash, but not a flood of files."""
    if given is None:
        return min(max(samples // 16, 16), max(2000, samples // 10_000), 20_000)
    return whole_number(given, "shard_rows", -(-samples // _MOST_SHARDS), _MOST_SHARD_ROWS)


def _default_sampling(mechanism: Machine | Arm, region: Any, path: Any) -> str:
    # Random inputs never assemble a redundant mechanism.
    is_redundant = isinstance(mechanism, Platform) and len(mechanism.driven) > len(mechanism.motion.twists)
    return "path" if path is not None else "poses" if region or is_redundant else "inputs"


def _platform_request(
    mechanism: Platform, sampling: str, region: Any, path: Any, seed: int, samples: int, whole: bool
) -> tuple[dict[str, Any], Callable[[], Setup]]:
    """The request as plain data, and the work that only a new dataset needs."""
    if path is not None and (sampling != "path" or region):
        raise InputError("path", "waypoints go with the sampling 'path', and without a region")
    if region and sampling == "inputs":
        raise InputError("region", "it narrows poses; narrow the inputs with stroke")
    kinematics, ranges = kinematics_of(mechanism, whole), read_ranges(mechanism, region or {})
    waypoints = None if path is None else read_waypoints(kinematics, path)
    request: dict[str, Any] = {mechanism.motion.coordinates[index]: list(ranges[index]) for index in sorted(ranges)}

    request |= {"whole": True} if whole and sampling != "inputs" else {}

    def prepared() -> Setup:
        setup = prepare(kinematics, sampling, ranges, waypoints, seed)
        if sampling == "path":
            check_path(kinematics, np.array(setup["waypoints"]), samples)
        return setup

    return request | ({} if waypoints is None else {"waypoints": waypoints.tolist()}), prepared


def make_dataset(
    mechanism: Any,
    samples: int,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
    *,
    sampling: str | None = None,
    region: Mapping[str, Any] | None = None,
    path: Any = None,
    stroke: Any = None,
    cone: Any = None,
    whole: bool = False,
    shard_rows: int | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    client: Any = None,
    progress: bool = False,
) -> Dataset:
    """Write `samples` rows with all their real modes to the folder `out`, or finish that work.

    `sampling` is "inputs", "poses", "singular" or "path". `region` narrows poses, as in {"yaw": [-0.2, 0.2]}, and
    `path` gives waypoints. Poses are those that home leads to in its working mode, unless they are from the `whole`
    set. `scheduler` is a Dask address, and `client` a Dask client; without them, `workers`
    local processes do the work. A linkage is sampled by its inputs only, and an arm by its joints.
    """
    mechanism = load(mechanism) if isinstance(mechanism, str | os.PathLike) else mechanism
    if not isinstance(mechanism, Machine | Arm):
        raise InputError("mechanism", "expected a linkage, a parallel mechanism or an arm")
    mechanism = with_limits(mechanism, stroke, cone) if isinstance(mechanism, Platform) else mechanism
    if out is None:
        raise InputError("out", "name the folder for the dataset")
    if isinstance(mechanism, Machine) and not mechanism.driven:
        raise InputError("mechanism", "it has no inputs to sample")
    folder, workers = Path(out), algebra.Job(workers=workers).workers
    samples, seed = whole_number(samples, "samples", 1, _MOST_SAMPLES), whole_number(seed, "seed", 0, 2**128)
    sampling = arguments.choice(sampling or _default_sampling(mechanism, region, path), "sampling", SAMPLINGS)
    description = canonical(mechanism.file_keys())
    if isinstance(mechanism := mechanism_of(description), Platform):
        request, prepared = _platform_request(mechanism, sampling, region, path, seed, samples, whole)
    elif isinstance(mechanism, Arm):
        request, prepared = arms.read_request(mechanism, sampling, stroke=stroke, cone=cone, region=region, path=path)
    else:
        request, prepared = linkages.read_request(mechanism, sampling, stroke, cone=cone, region=region, path=path)
    release = importlib.metadata.version("eliminant")
    plan = Plan(description, samples, seed, sampling, request, _shard_rows(samples, shard_rows), {}, release)

    if stored := folders.stored_plan(folder):
        compared = (*_IDENTITY, *["shard_rows"] * (shard_rows is not None))
        if differing := [key for key in stored.differences(plan) if key in compared]:
            cause = f"the folder holds another dataset (it differs in {', '.join(differing)}); choose a new one"
            raise InputError(str(folder), cause)
        plan = stored
    else:
        folders.check_unused(folder)
        plan = dataclasses.replace(plan, setup=dict(prepared()))
    if missing := folders.missing_shards(folder, plan):
        if plan.release != release:
            cause = f"release {plan.release} began this dataset, and only it is sure to give the same data"
            raise InputError(str(folder), cause)
        _fill(folder, plan, missing, workers, scheduler if client is None else client, progress)
    return Dataset(folder, plan)


def _fill(folder: Path, plan: Plan, missing: list[int], workers: int, scheduler: Any, progress: bool) -> None:
    done = plan.samples - sum(len(plan.rows(shard)) for shard in missing)
    with (
        connected(scheduler) as client,
        tqdm(total=plan.samples, initial=done, unit=" samples", delay=1, disable=not progress) as bar,
    ):

        def keep(shard: int, content: bytes) -> None:
            folders.write(folders.shard_path(folder, shard), content)
            bar.update(len(plan.rows(shard)))

        folders.begin(folder, plan)
        if client is None:
            run_locally(plan, missing, workers, keep)
        else:
            run_on_cluster(plan, missing, client, keep)
