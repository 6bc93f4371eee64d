"""A network with one tanh layer, trained on inverse-kinematics samples from the workspace."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from mechanisms.extras import from_extra
from mechanisms.geometry.stacks import coordinates_of, matrices
from mechanisms.truth.baselines.closure import Closure, Solver
from mechanisms.truth.sampling import draw, prepare
from mechanisms.workspace.settings import read_ranges


def solver(
    closure: Closure, samples: int = 3000, neurons: int = 40, epochs: int = 600, region: Mapping[str, Any] | None = None
) -> Solver:
    networks, compose, pipeline, preprocessing, exceptions = (
        from_extra(f"sklearn.{name}", "baselines")
        for name in ("neural_network", "compose", "pipeline", "preprocessing", "exceptions")
    )
    # No dataset's seed is this large, so the network never trains on the samples that grade it.
    seed = 2**129 + closure.seed
    setup = prepare(closure.kinematics, "poses", read_ranges(closure.mechanism, region or {}), None, seed)
    inputs, poses = draw(closure.kinematics, "poses", setup, seed, range(samples), samples)
    network = networks.MLPRegressor(
        hidden_layer_sizes=[neurons], activation="tanh", solver="lbfgs", max_iter=epochs, random_state=closure.seed
    )
    scaled = pipeline.make_pipeline(preprocessing.StandardScaler(), network)
    model = compose.TransformedTargetRegressor(scaled, transformer=preprocessing.StandardScaler())
    with warnings.catch_warnings(action="ignore", category=exceptions.ConvergenceWarning):
        model.fit(inputs, coordinates_of(np.asarray(poses)))
    return lambda inputs: matrices(model.predict(np.atleast_2d(inputs)))
