"""Every feature through Python and through the command, beside the other programs that are installed."""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np
from tabulate import tabulate

import algebra
import mechanisms
from benchmarks import msolve, problems
from benchmarks.comparison import best_for_msolve, timed
from mechanisms.examples_folder import examples

_COMMAND = [sys.executable, "-c", "from mechanisms.cli import run; run()"]
_PEER_SECONDS = 20


def _process(
    arguments: list[Any], text: str = "", timeout: float = 600, cwd: Path | None = None, **environment: str
) -> float:
    """Infinite if it was stopped."""
    start = time.perf_counter()
    try:
        options: dict[str, Any] = {"capture_output": True, "text": True, "timeout": timeout, "check": True}
        subprocess.run(list(map(str, arguments)), input=text, cwd=cwd, env=os.environ | environment, **options)
    except subprocess.TimeoutExpired:
        return float("inf")
    return time.perf_counter() - start


def _peers(system: algebra.System, folder: Path, solving: bool, digits: int = 30) -> dict[str, float]:
    """Seconds, as whole processes, to solve the system or to find its grevlex basis."""
    text = algebra.export(system, "msolve", conjugates=True)
    names, _, polynomials = text.replace("\n", " ").replace(" 0 ", "|").partition("|")
    (folder / "in.ms").write_text(text)
    extra = ["-g", "2"] if not solving else ["-p", round(digits * 3.33)] * (digits > 38)
    runs = {"msolve": ([msolve.program(), "-f", folder / "in.ms", "-o", folder / "out.ms", *extra], "")}
    if shutil.which("giac") and digits <= 38:
        (folder / "in.giac").write_text(
            f"threads:=1; size(gbasis([{polynomials}],[{names}],{'rur' if solving else 'revlex'}));"
        )
        runs["giac"] = ["giac", folder / "in.giac"], ""
    if shutil.which("Singular") and not solving:
        runs["Singular"] = (
            ["Singular", "-q"],
            f"ring r=0,({names}),dp; option(redSB); ideal i={polynomials}; size(std(i)); quit;",
        )
    if shutil.which("phc") and solving and digits <= 38 and len(system.equations) == len(system.unknowns):
        (folder / "in.phc").write_text(algebra.export(system, "phcpack"))
        (folder / "out.phc").unlink(missing_ok=True)
        runs["PHCpack"] = ["phc", "-b", folder / "in.phc", folder / "out.phc"], ""
    times = {}
    for name, (arguments, given) in runs.items():
        try:
            # giac leaves a file wherever it runs.
            times[name] = _process(arguments, given, _PEER_SECONDS, cwd=folder)
        except subprocess.CalledProcessError:
            continue
    return times


def _toml(description: dict[str, Any]) -> str:
    return "\n".join(f"{key} = {json.dumps(value, default=str)}" for key, value in description.items())


@click.command()
@click.pass_obj
def interfaces(generator: random.Random) -> None:
    """One table of the features, on one thread. Each peer is stopped after 20 s."""
    table: list[list[Any]] = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def add(label: str, call: Callable[[], Any], command: list[Any] | None, peers: Any = None) -> Any:
            seconds, result = timed(call)
            others = peers(result) if peers else {}
            cells = [
                f"{n} {1000 * t:.0f}" if t < np.inf else f"{n} stopped"
                for n, t in sorted(others.items(), key=lambda e: e[1])
            ]
            ratio = min(*others.values(), _PEER_SECONDS) / seconds if others else None
            table.append(
                [label, 1000 * seconds, command and 1000 * _process([*_COMMAND, *command]), ", ".join(cells), ratio]
            )
            return result

        def solving(result: algebra.Solutions) -> dict[str, float]:
            return _peers(best_for_msolve(result), folder, True, result.digits)

        file, serial = folder / "mechanism.toml", ["--workers", 1]
        platforms = {f"Stewart, {d} decimals": problems.random_stewart(generator, d) for d in (2, 4, 8, 15)}
        mechanisms.from_description(problems.random_stewart(generator, 4)).forward()
        for label, description in (
            platforms | {"Stewart with surds": problems.random_hexapod(generator, None)}
        ).items():
            file.write_text(_toml(description))
            add(label, lambda: mechanisms.load(file).forward(workers=1), ["solve", file, *serial], solving)
        file.write_text(_toml(platforms["Stewart, 4 decimals"]))
        stewart = mechanisms.load(file)
        long = ["solve", file, "--json", "--digits", 1000, *serial]
        modes = add("1,000 digits", partial(stewart.forward, digits=1000, workers=1), long, solving)
        add("eliminant of z", partial(modes.eliminant, "z", workers=1), None)
        for label, equations in ("Stewart", stewart.equations()), ("katsura 8", problems.katsura(8)):
            system = algebra.parse_system("\n".join(map(str, equations)))
            basis = partial(algebra.groebner, equations, workers=1)
            add(f"groebner, {label}", basis, None, lambda _, system=system: _peers(system, folder, False))
        (folder / "system.txt").write_text("\n".join(problems.katsura(7)))
        whole = partial(algebra.solve, problems.katsura(7), workers=1)
        add("katsura 7, all complex solutions", whole, ["solve", folder / "system.txt", *serial], solving)
        stewart.forward().save(folder / "saved.json")
        add(
            "verify",
            partial(mechanisms.verify, folder / "saved.json", workers=1),
            ["verify", folder / "saved.json", *serial],
        )
        add("inverse", partial(stewart.inverse, mechanisms.Pose([0, 0, 1])), ["inverse", file, "--position", "0,0,1"])
        rows = np.array(stewart.inputs, dtype=float) + np.linspace(0, 0.05, 10_000)[:, None]
        np.savetxt(folder / "legs.csv", rows, delimiter=",", fmt="%.6f")
        many = ["solve", file, "--inputs", folder / "legs.csv", "--out", folder / "modes.parquet", *serial]
        add("10,000 rows", partial(stewart.forward_many, rows, workers=1), many)
        delta = mechanisms.example("delta")
        path = np.array(delta.inputs, dtype=float) + np.linspace(0, 0.5, 10_000)[:, None]
        np.savetxt(folder / "log.csv", path, delimiter=",")
        logged = ["track", examples()["delta"], "--inputs", folder / "log.csv", "--out", folder / "poses.csv"]
        add("track, 10,000 samples", lambda: delta.track(path).table(), logged)
        film = ["animate", examples()["jansen"], "--out", folder / "leg.gif"]
        add("animate, 60 frames", lambda: mechanisms.example("jansen").animate().gif, film)
        add(
            "count map, 200 x 200",
            partial(mechanisms.example("3-rpr").count_map, {0: (1, 9), 1: (1, 9)}, workers=1),
            None,
        )
        add("derive, 3-RPS", mechanisms.example("3-rps").derive, ["derive", examples()["3-rps"]])
        roof = examples()["roof-support"]
        add("workspace", mechanisms.load(roof).workspace, ["workspace", roof])
        picture = folder / "modes.png"
        add("gallery", lambda: modes.plot().savefig(picture), ["solve", file, "--plot", picture, *serial])
        click.echo(
            tabulate(
                table,
                ["feature", "Python (ms)", "command (ms)", "peers (ms)", "ratio"],
                "github",
                floatfmt=["", ".0f", ".0f", "", ".1f"],
            )
        )
        _start_up(stewart, file, folder)


def _start_up(stewart: Any, file: Path, folder: Path) -> None:
    solve = [*_COMMAND, "solve", file]
    alone, _ = timed(partial(stewart.forward, memory=algebra.Memory()))
    imports, whole = (
        min(_process(a) for _ in range(5)) for a in ([sys.executable, "-c", "import sympy, numba, flint"], solve)
    )
    first = _process(solve, NUMBA_CACHE_DIR=str(folder / "kernels"))
    click.echo(f"The command takes {whole:.2f} s; the imports take {imports:.2f} s, and the solve {alone:.2f} s.")
    click.echo(f"The very first run, which compiles, takes {first:.1f} s.")
