import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from click.testing import CliRunner

from mechanisms.cli import main

DATA = Path(__file__).parent / "data"
EXAMPLES = Path(__file__).parent.parent / "examples"
COMMAND = [sys.executable, "-c", "from mechanisms.cli import run; run()"]


def data(name):
    return json.loads((DATA / f"{name}.json").read_text())


def counts(result):
    return [result.dimension, result.degree, result.n_complex, result.n_real]


def flat_pose(mode):
    return [*mode.position, *mode.rotation.ravel()]


def assert_same_points(found, expected, tolerance):
    """Equally many, and each expected point has its own found point."""
    assert len(found) == len(expected)
    left = [np.ravel(point).astype(float) for point in found]
    for point in expected:
        errors = [np.abs(other - np.ravel(point)).max() for other in left]
        assert min(errors) < tolerance
        left.pop(int(np.argmin(errors)))


def run(*arguments, **options):
    return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False, **options)


def in_a_new_process(code, **options):
    """What the code prints."""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout
