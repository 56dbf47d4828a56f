"""Inputs of any size for interfaces.py. Files are written to the current folder, and given by name."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import LinearConstraint
from scipy.spatial.distance import cdist

RANDOM = np.random.default_rng(7)


def points(n: int) -> np.ndarray:
    """Latitudes and longitudes in a dozen villages. One size always gives the same points."""
    random = np.random.default_rng(n)
    villages = random.normal((48.1, 11.5), 0.08, (12, 2))
    return random.normal(villages[random.integers(0, 12, n)], 0.01).round(6)


def sheet(n: int, suffix: str = ".csv") -> str:
    """A depot and its customers, with loads, windows and a round for every 30 of them."""
    lines = ["Name,Lat,Lon,Parcels,Window,Service,Round", "Depot,48.1,11.5,,,,"]
    for at, (lat, lon) in enumerate(points(n)[1:].tolist(), 1):
        window = f"{8 + at % 7:02}:00-{12 + at % 7}:00"
        lines.append(f"Müller {at},{lat},{lon},{1 + at % 9},{window},{3 + at % 5},R{at % (2 + n // 30)}")
    Path("stops.csv").write_text("\n".join(lines), "utf-8")
    if suffix != ".csv":
        import pandas as pd

        pd.read_csv("stops.csv").to_excel(f"stops{suffix}", index=False)
    return f"stops{suffix}"


def layer(n: int, suffix: str) -> str:
    import geopandas

    places = geopandas.points_from_xy(*points(n).T[::-1], crs=4326)
    frame = geopandas.GeoDataFrame({"Name": [f"Stop {at}" for at in range(n)]}, geometry=places)
    frame.to_file(f"{n}{suffix}", driver=suffix[1:].upper())
    return f"{n}{suffix}"


def _seconds(n: int) -> np.ndarray:
    places = np.vstack([(48.1, 11.5), points(n)[1:]])
    return (cdist(places, places) * RANDOM.uniform(9000, 12_000, (n, n))).round(1)


def matrix(n: int) -> str:
    np.savetxt("matrix.csv", _seconds(n), "%.1f", ",")
    return "matrix.csv"


def reply(n: int) -> str:
    """As from OSRM's table service."""
    Path("reply.json").write_text(json.dumps({"code": "Ok", "durations": _seconds(n).tolist()}))
    return "reply.json"


def streets(n: int) -> tuple[Any, list[Any], str]:
    import networkx as nx

    graph = nx.grid_2d_graph(int(n**0.5), int(n**0.5))
    nx.set_edge_attributes(graph, {edge: RANDOM.uniform(50, 150) for edge in graph.edges}, "length")
    nodes = list(graph)
    return graph, [nodes[at] for at in RANDOM.choice(len(nodes), 60, replace=False)], "length"


def paths(n: int) -> list[np.ndarray]:
    """Hexagons of many sizes, of which every third lacks two sides."""
    corners = np.exp(1j * np.pi / 3 * np.array([0, 1, 2, 3, 4, 5, 0]))
    centres = RANDOM.uniform(0, 30 * n**0.5, (n, 2)).view(complex)
    shapes = centres + RANDOM.lognormal(2, 0.6, (n, 1)) * corners
    return [shape if at % 3 else shape[:5] for at, shape in enumerate(shapes)]


def drawing(n: int) -> str:
    lines = [" ".join(f"{at.real:.2f},{at.imag:.2f}" for at in path) for path in paths(n)]
    body = "".join(f'<polyline points="{line}"/>' for line in lines)
    Path("in.svg").write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="9999" height="9999">{body}</svg>'
    )
    return "in.svg"


def rows(n: int) -> tuple[np.ndarray, np.ndarray]:
    """Five clouds in 50 dimensions, and the cloud of each row."""
    classes = np.arange(n) % 5
    return RANDOM.normal(RANDOM.normal(0, 2, (5, 50))[classes]), classes


def cover(n: int) -> tuple[np.ndarray, None, LinearConstraint]:
    """The costs of n sets, and n / 2 elements that each need one of six."""
    sets = (RANDOM.integers(0, n, (n // 2, 1)) + RANDOM.integers(1, n // 6 + 1, (n // 2, 6)).cumsum(1)) % n
    members = sparse.csr_array(
        (np.ones(sets.size), sets.ravel(), np.arange(0, sets.size + 1, 6)), (n // 2, n)
    )
    return RANDOM.integers(1, 100, n), None, LinearConstraint(members, lb=1)


def _needs(n: int) -> tuple[list[int], list[list[int]]]:
    costs, _, constraint = cover(n)
    return costs.tolist(), constraint.A.indices.reshape(-1, 6).tolist()


def program(n: int, kind: str) -> str:
    """The cover as an LP or MPS file."""
    costs, needs = _needs(n)
    lines = ["Minimize", *(f" + {cost} x{at}" for at, cost in enumerate(costs)), "Subject To"]
    lines += [f" c{row}: {' + '.join(f'x{at}' for at in sets)} >= 1" for row, sets in enumerate(needs)]
    Path("cover.lp").write_text("\n".join([*lines, "Binary", *(f" x{at}" for at in range(n)), "End\n"]))
    if kind == "mps":
        import highspy

        highs = highspy.Highs()
        highs.silent()
        highs.readModel("cover.lp")
        highs.writeModel("cover.mps")
    return f"cover.{kind}"


def cqm(n: int) -> Any:
    import dimod

    costs, needs = _needs(n)
    model = dimod.CQM()
    model.set_objective(dimod.BQM(dict(enumerate(costs)), {}, 0, "BINARY"))
    for sets in needs:
        model.add_constraint_from_iterable([(at, 1) for at in sets], ">=", 1)
    return model


def flattened(n: int) -> Any:
    import dimod

    return dimod.cqm_to_bqm(cqm(n))[0]


def flows(n: int) -> tuple[np.ndarray, np.ndarray]:
    rooms, trips = RANDOM.integers(0, 30, (n, 2)), np.triu(RANDOM.poisson(0.7, (n, n)), 1)
    return trips + trips.T, cdist(rooms, rooms, "cityblock")


def edges(n: int) -> list[tuple[int, int]]:
    return [(tail, head) for tail, head in RANDOM.integers(0, n, (5 * n, 2)).tolist() if tail != head]


def folder(make: Callable[[int], str], size: int, count: int) -> str:
    """Many files of about one size."""
    Path(str(count)).mkdir(exist_ok=True)
    for at in range(count):
        file = Path(make(size + at % 3))
        file.replace(f"{count}/{at}{file.suffix}")
    return str(count)
