"""pymoo's real-coded genetic algorithm."""

from mechanisms.extras import from_extra
from mechanisms.truth.baselines.closure import Closure, Solver
from mechanisms.truth.baselines.population import population_solver


def solver(closure: Closure, population: int = 50, generations: int = 120) -> Solver:
    algorithm = from_extra("pymoo.algorithms.soo.nonconvex.ga", "baselines").GA
    return population_solver(closure, algorithm(population, eliminate_duplicates=False), generations)
