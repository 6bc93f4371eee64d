"""Symbolic derivations, beside sympy and Singular on the same constraints."""

import multiprocessing
import shutil
import subprocess
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import click
import sympy
from tabulate import tabulate

import algebra
import mechanisms

_STARTING_SECONDS = 60
_TRIANGLES = {"base": [[0, 0], ["a", 0], ["b", "c"]], "platform": [[0, 0], ["d", 0], ["e", "f"]]}
_CASES: dict[str, tuple[str, dict[str, Any]]] = {
    "3-rpr": ("3-rpr", {}),
    "3-rpr-dimensions": ("3-rpr", _TRIANGLES),
    "3-rps": ("3-rps", {}),
    "2-rtr-rsr": ("2-rtr-rsr", {}),
}


def _sympy_basis(equations: list[sympy.Expr], unknowns: list[sympy.Symbol]) -> None:
    parameters = sorted(sympy.Tuple(*equations).free_symbols - set(unknowns), key=str)
    sympy.groebner(equations, *unknowns, order="lex", domain=sympy.QQ.frac_field(*parameters))


def _sympy_resultants(equations: list[sympy.Expr], unknowns: list[sympy.Symbol]) -> None:
    """In our order, and with the false factors left in."""
    for unknown in unknowns[:-1]:
        pivot, *others = sorted((e for e in equations if e.has(unknown)), key=lambda e: sympy.degree(e, unknown))
        equations = [e for e in equations if not e.has(unknown)] + [sympy.resultant(pivot, e, unknown) for e in others]


def _timed(function: Callable[..., None], equations: list, unknowns: list, connection: Any) -> None:
    connection.send("ready")
    start = time.perf_counter()
    function(equations, unknowns)
    connection.send(time.perf_counter() - start)


def _in_a_process(function: Callable[..., None], equations: list, unknowns: list, limit: float) -> str:
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_timed, args=(function, equations, unknowns, sender))
    process.start()
    try:
        if receiver.poll(_STARTING_SECONDS):
            receiver.recv()
        return (
            f"{receiver.recv():.2f}" if receiver.poll(limit) else f"over {limit:g}" if process.is_alive() else "failed"
        )
    finally:
        process.kill()
        process.join()


def _singular(equations: list[sympy.Expr], unknowns: list[sympy.Symbol], limit: float) -> str:
    """Its `eliminate`, with the symbols as ring variables. The time includes starting the program."""
    if not (program := shutil.which("Singular")):
        return "not installed"
    names = ",".join(sorted(map(str, sympy.Tuple(*equations).free_symbols)))
    ideal = ",".join(str(equation).replace("**", "^") for equation in equations)
    script = f"ring r=0,({names}),dp; ideal i={ideal}; size(eliminate(i,{sympy.Mul(*unknowns[:-1])}));\nquit;\n"
    start = time.perf_counter()
    try:
        run = subprocess.run([program, "-q"], input=script, capture_output=True, text=True, timeout=limit, check=True)
    except subprocess.TimeoutExpired:
        return f"over {limit:g}"
    return (
        f"{time.perf_counter() - start:.2f}"
        if run.stdout.strip().rpartition("\n")[2].isdigit() and "?" not in run.stdout
        else "failed"
    )


def _for_peers(derivation: algebra.Derivation) -> tuple[list[sympy.Expr], list[sympy.Symbol]]:
    """The constraints with plain names, and the unknowns in our order of removal. Abbreviations stay, which helps."""
    unknowns = [*dict.fromkeys(x for step in derivation.steps for x in step.variables), derivation.unknown]
    plain = {unknown: sympy.Symbol(f"u{number}") for number, unknown in enumerate(unknowns)}
    return [constraint.as_expr().xreplace(plain) for constraint in derivation.constraints], list(plain.values())


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(_CASES)))
@click.option("--limit", default=20.0, show_default=True, help="Seconds after which a peer is stopped.")
def derivations(names: list[str], limit: float) -> None:
    """Polynomials with all inputs as symbols, in seconds. Ours includes building the constraints and the Poly."""
    rows = []
    for name in names or _CASES:
        example, dimensions = _CASES[name]
        start = time.perf_counter()
        derivation = mechanisms.example(example).derive("symbolic", dimensions=dimensions, workers=1)
        degree = derivation.polynomial.degree()
        seconds = time.perf_counter() - start
        peers = partial(_in_a_process, _sympy_resultants), partial(_in_a_process, _sympy_basis), _singular
        times = [peer(*_for_peers(derivation), limit) for peer in peers]  # type: ignore[operator]
        rows.append([name, len(derivation.parameters), degree, derivation.n_terms, f"{seconds:.2f}", *times])
    headers = ["problem", "symbols", "degree", "terms", "eliminant", "sympy resultant", "sympy groebner", "Singular"]
    click.echo(tabulate(rows, headers, "github", disable_numparse=True))
