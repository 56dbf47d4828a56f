"""A tour or a plan as a Matplotlib figure."""

import warnings
from typing import Any, BinaryIO

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from neurotour.core.types import Floats
from neurotour.io.export import summary
from neurotour.io.export.plan_summary import counted
from neurotour.io.source import source_of
from neurotour.plot.colours import END, MOVE, ROUTE, START, STOP, vehicle_colour
from neurotour.plot.labels import AS_TEXT, draw_labels, shortened
from neurotour.plot.layout import MOST_LABELS, Drawable, Drawing, Projection, bounds, drawing, stops_of
from neurotour.results.plan import PlanResult
from neurotour.results.tour import TourResult

_MOST_DOTS = 3_000  # more dots would hide the line
_MOST_VECTORS = 200_000  # past this many stops an SVG holds the route as an image
_MOST_ARROWS = 40
_MOST_IN_LEGEND = 12
_SHORTEST_WITH_ARROW = 0.07  # a leg's share of the view
_PIECE = 5_000  # Agg slows down on long lines
# In inches: the axes' long side, their least width and height, and the room for the ticks and the title.
_LONG_SIDE, _SMALLEST, _MARGINS, _CORNER = 8.5, (5.5, 2.5), (1.1, 1.2), (0.8, 0.45)


def plot_tour(result: Drawable, ax: Axes | None = None) -> Axes:
    """Draw a tour, or a plan with a colour for each vehicle, on `ax`, or on a new pyplot figure."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots()[1]
    _draw(result, drawing(result, along_roads=True), ax)
    return ax


def save(result: Drawable, file: BinaryIO, format: str, dpi: int | None = None) -> None:
    """Write a figure that has the tour's shape, with finer pixels for more stops unless `dpi` is given."""
    drawn, n = drawing(result, along_roads=True), result.problem.n
    low, high = bounds(drawn)
    shape = (high - low) * (1, drawn.projection.aspect)
    inner = np.maximum(shape / shape.max() * _LONG_SIDE, _SMALLEST)
    outer = inner + _MARGINS
    figure = Figure(tuple(outer))
    _draw(result, drawn, figure.add_axes((*(_CORNER / outer), *(inner / outer))))

    dpi = dpi or (130 if n < 5000 else 200 if n < 200_000 else 320)
    quick_png: dict[str, Any] = {"pil_kwargs": {"compress_level": 2}} if format == "png" else {}
    # Text stays text in an SVG, so the viewer's fonts show every script. A PNG has only Matplotlib's.
    with (
        warnings.catch_warnings(),
        matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "neurotour"}),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(file, format=format, dpi=dpi, **quick_png)


def _draw(result: Drawable, drawn: Drawing, ax: Axes) -> None:
    n = result.problem.n
    low, high = bounds(drawn)
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect=drawn.projection.aspect)
    # Lines and dots shrink with the distance between neighbours, which goes as 1 / √n.
    width, dot = float(np.clip(55 / np.sqrt(n), 0.12, 1.7)), float(np.clip(65 / np.sqrt(n), 1.3, 5))
    if isinstance(result, PlanResult):
        _draw_plan(result, drawn, ax, width)
    else:
        _draw_tour(result, drawn, ax, width)
    if n <= _MOST_DOTS and not len(drawn.strokes):
        ax.plot(*drawn.stops.T, "o", color=STOP, ms=dot, mew=0)
    _frame(ax, result, drawn.projection)


def _draw_tour(result: TourResult, drawn: Drawing, ax: Axes, width: float) -> None:
    problem = result.problem
    line, colour = (drawn.travel, ROUTE) if problem.segments is None else (drawn.strokes, STOP)
    rasterized = problem.n > _MOST_VECTORS
    if problem.segments is not None:
        _line(ax, drawn.travel, color=MOVE, lw=width * 0.7, rasterized=rasterized)
    _line(ax, line, color=colour, lw=width, rasterized=rasterized)
    ax.plot(*drawn.stops[0], "o", color=START, mec="white", ms=10, zorder=4)
    if not problem.closed:
        ax.plot(*drawn.last, "s", color=END, mec="white", ms=9, zorder=4)
    if problem.n <= MOST_LABELS:
        # A path's vertices keep the order given, so there the moves between paths show the direction.
        _arrows(ax, *((line, colour) if problem.paths is None else (drawn.travel, MOVE)))
        numbers = [str(place + 1) if problem.names else "" for place in range(problem.n)]
        draw_labels(ax, drawn.stops, numbers, result.names)


def _draw_plan(plan: PlanResult, drawn: Drawing, ax: Axes, width: float) -> None:
    stops, legend = plan.problem.stops, {}
    numbers = [""] * stops.n
    if len(drawn.routes) > _MOST_IN_LEGEND:  # an artist for each route would take most of the time
        colours = [vehicle_colour(route) for route in range(len(drawn.routes))]
        lines = LineCollection(drawn.routes, colors=colours, linewidths=width, joinstyle="bevel", zorder=2)
        ax.add_collection(lines, autolim=False)
    for route, (itinerary, line) in enumerate(zip(plan.itineraries, drawn.routes, strict=True)):
        if len(drawn.routes) <= _MOST_IN_LEGEND:
            (mark,) = ax.plot(*line.T, color=vehicle_colour(route), lw=width, solid_joinstyle="bevel")
            legend[mark] = shortened(itinerary.name, 24)
        if stops.n <= MOST_LABELS:
            _arrows(ax, line, vehicle_colour(route))
            served = (
                itinerary.path[: len(itinerary.visits) + 1]
                if source_of(stops).lacks_depot
                else itinerary.visits
            )
            for place, stop in enumerate(served, 1):
                numbers[stop] = str(place) if stops.names else ""
    starts = sorted({itinerary.path[0] for itinerary in plan.itineraries})
    ax.plot(*drawn.stops[starts].T, "o", color=START, mec="white", ms=10, zorder=4)
    if plan.unserved:
        (mark,) = ax.plot(*drawn.stops[plan.unserved].T, "x", color=END, ms=8, mew=2, zorder=4)
        legend[mark] = "Not served"
    if legend:
        corner: Any = "best" if stops.n <= MOST_LABELS else "upper right"  # finding the best is slow
        for text in ax.legend(legend.keys(), legend.values(), fontsize=8, loc=corner).get_texts():
            text.set(**AS_TEXT)
    if stops.n <= MOST_LABELS:
        draw_labels(ax, drawn.stops, numbers, stops.labels(range(stops.n)))


def _line(ax: Axes, line: Floats, **style: Any) -> None:
    for start in range(0, len(line) - 1, _PIECE):
        ax.plot(*line[start : start + _PIECE + 1].T, solid_joinstyle="bevel", **style)


def _arrows(ax: Axes, line: Floats, colour: str) -> None:
    """The direction of travel, on the legs that have room for it."""
    legs = np.diff(line, axis=0)
    shares = np.hypot(*(legs / ax.viewLim.size).T)
    style = {"arrowstyle": "-|>", "color": colour, "lw": 0, "mutation_scale": 14, "shrinkA": 0, "shrinkB": 0}
    for at in np.flatnonzero(shares > _SHORTEST_WITH_ARROW)[:_MOST_ARROWS]:
        middle = line[at] + legs[at] / 2
        ax.annotate("", middle + legs[at] * 0.02, middle, arrowprops=style)


def _frame(ax: Axes, result: Drawable, projection: Projection) -> None:
    """The title, and ticks where the positions are the user's own."""
    problem = stops_of(result)
    heading = summary.described(problem)
    if isinstance(result, PlanResult):
        heading = counted(len(result.routes), "route")
        heading += f", {len(result.unserved):,} not served" if result.unserved else ""
    if problem.title:
        heading = f"{shortened(problem.title, 36)}: {heading}"
    below = f"length {summary.measured(problem, result.length)}"
    if projection.note:
        below += f"; {projection.note}"
    ax.set_title(f"{shortened(heading, 75)}\n{below}", fontsize=10, y=1.0, **AS_TEXT)
    ax.tick_params(labelsize=8, colors="0.4")
    ax.spines[:].set_color("0.75")
    if projection.note:
        ax.set(xticks=[], yticks=[])
    elif projection.degrees:
        ax.xaxis.set_major_formatter(FuncFormatter(lambda x, _: _degrees((x + 180) % 360 - 180, "WE")))
        ax.yaxis.set_major_formatter(FuncFormatter(lambda y, _: _degrees(y, "SN") if abs(y) <= 90 else ""))


def _degrees(value: float, sides: str) -> str:
    value = round(value, 7)
    return f"{abs(value):.8g}°{sides[int(value > 0)] if value % 180 else ''}"
