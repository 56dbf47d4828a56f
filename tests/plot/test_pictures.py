from xml.etree import ElementTree

import numpy as np
import pytest
from files import INPUTS, in_order
from matplotlib.figure import Figure
from pictures import RISKY, plan
from PIL import Image
from scipy.spatial.distance import pdist

import neurotour as nt
from neurotour.plot.colours import vehicle_colour
from neurotour.plot.layout import drawing, project

RANDOM = np.random.default_rng(0)
SHAPES = {
    "one stop": nt.TSP.from_points([[1e100, 1]]),
    "repeats": nt.TSP.from_latlon([[90, 0]] * 3),
    "space": nt.TSP.from_points(RANDOM.random((200, 3))).as_path(),
    "zeros": nt.TSP.from_matrix(np.zeros((4, 4))),
    "one segment": nt.TSP.from_segments([[[0, 0], [0, 1]]]).as_path(),
    "loops": nt.TSP.from_paths([[[0, 0], [1, 0], [1, 1], [0, 0]], [[2, 2], [3, 2], [3, 4]]]),
    "many columns": nt.TSP.from_points(RANDOM.random((30, 7)), "cosine"),
    "segments": nt.TSP.from_segments(RANDOM.random((9, 2, 2))),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_shows_its_start(tmp_path, shape):
    nt.save_plot(in_order(SHAPES[shape]), tmp_path / "t.png")
    pixels = np.array(Image.open(tmp_path / "t.png").convert("RGB"))
    assert any(
        (pixels == colour).all(axis=2).sum() > 30 for colour in [(0x1A, 0x98, 0x50), (0xD7, 0x30, 0x27)]
    )


def test_the_line_follows_the_tour():
    result = nt.solve(RISKY)
    ax = nt.plot_tour(result, Figure().subplots())
    assert np.array_equal(ax.lines[0].get_xydata(), RISKY.points[[*result.tour, 0]])


@pytest.mark.filterwarnings("error")
def test_names_stay_text(tmp_path):
    nt.save_plot(in_order(RISKY), tmp_path / "t.svg")
    texts = {node.text for node in ElementTree.parse(tmp_path / "t.svg").iter()}
    assert {"2. R&D $\\x$", "3. 東京", "4. <!--"} <= texts
    shown = in_order(RISKY)._repr_html_()
    assert "&lt;img src=x" in shown and shown.count("<img") == 1 and "image/png" in shown


def test_maps_take_the_short_way():
    assert np.ptp(project(nt.read(INPUTS / "date-line.csv")).xy[:, 0]) < 25
    world = drawing(in_order(nt.TSP.from_latlon([[0, lon] for lon in range(-170, 180, 34)])))
    assert np.nanmax(np.abs(np.diff(world.travel[:, 0]))) == 34
    assert "North Pole" in project(nt.TSP.from_latlon([[85, 0], [85, 120], [85, -120]])).note


def test_a_matrix_is_laid_out_by_its_distances():
    distances = pdist(RANDOM.random((300, 2)))
    laid = pdist(project(nt.TSP.from_matrix(distances)).xy)
    assert laid / laid.max() == pytest.approx(distances / distances.max(), abs=1e-6)
    assert np.isfinite(project(nt.read(INPUTS / "unreachable.csv")).xy).all()


def test_paths_are_drawn_with_all_their_vertices():
    strokes = drawing(in_order(SHAPES["loops"])).strokes
    expected = [[0, 0], [1, 0], [1, 1], [0, 0], [np.nan] * 2, [2, 2], [3, 2], [3, 4], [np.nan] * 2]
    assert np.array_equal(strokes, expected, equal_nan=True)


def test_a_plan_of_many_routes_shows_each():
    points = np.random.default_rng(0).random((41, 2))
    result = nt.check_plan(nt.VRP(points, capacity=2, demand=1), np.arange(1, 41).reshape(20, 2))
    (lines,) = nt.plot_tour(result, Figure().subplots()).collections
    assert np.array_equal(lines.get_segments(), [points[one.path] for one in result.itineraries])
    assert len(np.unique(lines.get_colors(), axis=0)) == 20


@pytest.mark.filterwarnings("error")
def test_each_vehicle_has_its_own_colour_and_name():
    result = plan()
    ax = nt.plot_tour(result, Figure().subplots())
    for line, itinerary in zip(ax.lines, result.itineraries, strict=False):
        assert np.allclose(line.get_xydata(), result.problem.stops.points[itinerary.path, ::-1])
    assert len({line.get_color() for line in ax.lines[:3]}) == 3
    names = [text.get_text() for text in ax.get_legend().get_texts()]
    assert names == ["<b>Ana</b>", "_Ben $x$", "Vehicle 3", "Not served"]
    assert len({vehicle_colour(route) for route in range(200)}) == 200
