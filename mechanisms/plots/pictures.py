"""Whole pictures: one solution, a gallery of all, and the file that `--plot` writes."""

import functools
import math
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.backend_bases import FigureCanvasBase

import algebra
from algebra import InputError
from mechanisms.modes import Mode, Modes
from mechanisms.plots.canvas import Canvas, Picture, legend
from mechanisms.plots.linkages import draw_arm, draw_dyad, draw_four_bar, draw_mode
from mechanisms.plots.plane import roots
from mechanisms.problem import Answer
from mechanisms.synthesis.dyads import Dyads
from mechanisms.synthesis.four_bar import FourBar

_MOST_PANELS = 100


class _Panel(NamedTuple):
    title: str
    draw: Callable[[Canvas], None]
    dimensions: int


def _picture(
    panels: Sequence[_Panel],
    title: str,
    columns: int | None = None,
    ax: Any = None,
    shared: bool = True,
    bodies: bool = False,
) -> Any:
    """With `shared`, all panels have one scale, so that they can be compared."""
    count, spatial = len(panels), panels[0].dimensions == 3
    if ax is not None:
        if (ax.name == "3d") != spatial:
            raise InputError("ax", 'expected axes with projection="3d"' if spatial else "expected plane axes")
        canvases, figure = [Canvas(ax)], ax.figure
    else:
        columns = min(count, columns or (count if count < 4 else math.ceil(math.sqrt(1.5 * count) - 0.01)))
        rows = math.ceil(count / columns)
        columns, side = math.ceil(count / rows), 6.0 if count == 1 else 3.6 if count <= 6 else 2.1
        figure = Picture(figsize=(max(side * columns, 5), side * rows + 0.7))
        projection = "3d" if spatial else None
        small = count > (1 if spatial else 6)
        canvases = [
            Canvas(figure.add_subplot(rows, columns, k + 1, projection=projection), small) for k in range(count)
        ]
    for panel, canvas in zip(panels, canvases):
        panel.draw(canvas)
        canvas.axes.set_title(panel.title, fontsize=9 if canvas.small else 11)
    for canvas in canvases:
        canvas.frame(canvases if shared else ())
    if ax is None:
        figure.suptitle(title)
        legend(figure, canvases, bodies)
    return figure


def _mode_panel(title: str, solution: Mode) -> _Panel:
    if not solution.is_real:
        raise InputError("mode", "this mode is not real, so it cannot be drawn")
    title += f" (multiplicity {solution.multiplicity})" * (solution.multiplicity > 1)
    return _Panel(title, functools.partial(draw_mode, mode=solution), solution.mechanism.motion.dimensions)


def _four_bar_panel(linkage: FourBar) -> _Panel:
    verdict = "in order" if linkage.in_order else "out of order" if linkage.on_one_branch else "on different branches"
    title = f"dyads {linkage.dyads[0]} and {linkage.dyads[1]}: {linkage.grashof_type},\nposes {verdict}"
    return _Panel(title, functools.partial(draw_four_bar, linkage=linkage), 2)


def mode(solution: Mode, ax: Any = None) -> Any:
    """The mechanism in one real mode. Limb i runs from Ai on the base to Bi on the platform."""
    return _picture([_mode_panel("", solution)], solution.mechanism.kind, ax=ax, bodies=True)


def four_bar(linkage: FourBar, ax: Any = None) -> Any:
    """The four-bar in each of its poses, with its coupler curve."""
    return _picture([_four_bar_panel(linkage)], "", ax=ax)


def gallery(result: algebra.Solutions, columns: int | None = None) -> Any:
    """Every real solution, numbered as in `result.real`; for planar dyads, every four-bar.

    With nothing to draw, the picture is that of `roots`.
    """
    if columns is not None and not (isinstance(columns, int) and columns > 0):
        raise InputError("columns", f"expected a positive whole number, found {columns!r}")
    if not isinstance(result, Answer) or not result.real:
        return roots(result)
    problem, real = result.mechanism, list(enumerate(result.real))
    if isinstance(result, Modes):
        panels = [_mode_panel(f"mode {k}", solution) for k, solution in real]
    elif not isinstance(result, Dyads):
        panels = [_Panel(f"solution {k}", functools.partial(draw_arm, arm=problem, solution=s), 3) for k, s in real]
    elif problem.dimensions == 2 and 2 <= result.n_real <= 4:
        panels = list(map(_four_bar_panel, result.four_bars))
    else:
        draw = functools.partial(draw_dyad, poses=problem.poses)
        panels = [_Panel(f"dyad {k}", functools.partial(draw, dyad=dyad), problem.dimensions) for k, dyad in real]
    title = f"{problem.kind}: {result.summary()}" + f" (the first {_MOST_PANELS})" * (len(panels) > _MOST_PANELS)
    return _picture(
        panels[:_MOST_PANELS], title, columns, shared=not isinstance(result, Dyads), bodies=isinstance(result, Modes)
    )


def save_picture(result: algebra.Solutions, path: str | os.PathLike[str]) -> None:
    """The gallery, in the format that the file's ending names. The file appears whole or not at all."""
    ending = Path(path).suffix.lower().lstrip(".") or "png"
    if ending not in FigureCanvasBase.get_supported_filetypes() or ending == "pgf":
        raise InputError(str(path), "expected a picture's ending, such as .png, .pdf or .svg")
    figure = gallery(result)
    with algebra.atomically(path) as temporary:
        figure.savefig(temporary, format=ending, dpi=130)
