"""Exact algebraic elimination: every solution of a polynomial system, with proofs."""

from algebra.bases.interface import groebner
from algebra.errors import (
    InfinitelyManySolutions,
    InputError,
    InputTooLarge,
    LimitReached,
    TimeLimitReached,
)
from algebra.fields.constants import approximately, cos, sin, text_of
from algebra.fields.number_field import is_zero
from algebra.input.files import parse_system, read_system, read_text
from algebra.input.modelling import Model, Scope, model
from algebra.input.systems import exact, with_nonzero
from algebra.results.auditing import discrepancies
from algebra.results.exporting import export
from algebra.results.solution import Solution
from algebra.results.solutions import Solutions, from_stored, load_result
from algebra.results.storage import atomically, stored_file
from algebra.runtime import pickling
from algebra.runtime.job import Job
from algebra.solving.interface import dimension, solve
from algebra.solving.planning import forget_traces
from algebra.solving.solver import affine_system, random_sections, solve_system, system_dimension
from algebra.system import System

pickling.register()
