"""pymoo's particle swarm, with constant inertia."""

from mechanisms.extras import from_extra
from mechanisms.truth.baselines.closure import Closure, Solver
from mechanisms.truth.baselines.population import population_solver


def solver(closure: Closure, particles: int = 40, generations: int = 200) -> Solver:
    swarm = from_extra("pymoo.algorithms.soo.nonconvex.pso", "baselines").PSO
    algorithm = swarm(particles, w=0.6, c1=1.5, c2=1.5, adaptive=False, pertube_best=False)
    return population_solver(closure, algorithm, generations)
