"""The tour solvers to beat, each giving a trace: the (seconds, length) of every better tour it finds."""

import dataclasses
import math
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time

import numpy as np
from scipy.spatial.distance import cdist

import neurotour as nt

Trace = list[tuple[float, float]]

LKH_SETTINGS = {
    "delaunay": "CANDIDATE_SET_TYPE = DELAUNAY\nINITIAL_PERIOD = 100",
    "popmusic": "CANDIDATE_SET_TYPE = POPMUSIC\nPOPMUSIC_SOLUTIONS = 10\nINITIAL_PERIOD = 100",
    "quadrant": "CANDIDATE_SET_TYPE = QUADRANT\nMAX_CANDIDATES = 6\nSUBGRADIENT = NO\n"
    "INITIAL_TOUR_ALGORITHM = GREEDY\nMOVE_TYPE = 3",
}
LKH_MATRIX_SETTINGS = {"default": "", "short ascent": "INITIAL_PERIOD = 100"}

# LKH cannot be interrupted, so it runs in a child process, which says when its clock starts.
_CHILD = """
import sys, elkai._elkai
text = open(sys.argv[2]).read()
print("begin", flush=True)
elkai._elkai.solve_problem(sys.argv[1], text)
"""


def neurotour(problem: nt.TSP, seed: int, goal: float, seconds: float) -> Trace:
    trace: Trace = []

    def note(progress: nt.Progress) -> None:
        if progress.value is not None and (not trace or progress.value < trace[-1][1]):
            trace.append((time.perf_counter() - began, progress.value))

    problem = dataclasses.replace(problem)  # without what an earlier run has cached
    began = time.perf_counter()
    nt.solve(problem, seed=seed, target=goal, time_limit=seconds, callback=note)
    return trace


def tsplib_text(problem: nt.TSP) -> str:
    head = f"TYPE: {'ATSP' if problem.directed else 'TSP'}\nDIMENSION: {problem.n}\nEDGE_WEIGHT_TYPE: "
    if problem.matrix is not None:
        rows = "\n".join(" ".join(map(str, row)) for row in problem.matrix.astype(int).tolist())
        return f"{head}EXPLICIT\nEDGE_WEIGHT_FORMAT: FULL_MATRIX\nEDGE_WEIGHT_SECTION\n{rows}\nEOF\n"
    rows = "\n".join(f"{number} {x} {y}" for number, (x, y) in enumerate(problem.points.tolist(), 1))
    return f"{head}{problem.metric}\nNODE_COORD_SECTION\n{rows}\nEOF\n"


def lkh(problem: nt.TSP, seed: int, goal: float, seconds: float, setting: str) -> Trace:
    parameters = f"PROBLEM_FILE = :stdin:\nRUNS = 1000\nSEED = {seed + 1}\nTRACE_LEVEL = 1\n{setting}\n"
    trace: Trace = []
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(tsplib_text(problem))
        file.flush()
        command = [shutil.which("stdbuf"), "-oL", sys.executable, "-c", _CHILD, parameters, file.name]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
            child.stdout.readline()
            began = time.perf_counter()
            timer = threading.Timer(seconds, child.kill)
            timer.start()
            for line in child.stdout:
                if found := re.match(r"\* \d+: Cost = (\d+)", line):
                    trace.append((time.perf_counter() - began, float(found[1])))
                    if trace[-1][1] <= goal:
                        break
            timer.cancel()
            child.kill()
    return trace


def fast_tsp(problem: nt.TSP, goal: float, seconds: float) -> Trace:
    """It has no target, so its budget is stepped up. Each attempt is charged the time to build the matrix."""
    import fast_tsp

    began = time.perf_counter()
    matrix = _uint16_matrix(problem)
    building = time.perf_counter() - began
    trace: Trace = []
    budget = 2e-6 * problem.n
    while budget + building < seconds and not (trace and trace[-1][1] <= goal):
        began = time.perf_counter()
        tour = fast_tsp.find_tour(matrix, duration_seconds=budget, max_threads=2)
        spent = time.perf_counter() - began
        trace.append((building + spent, problem.length(tour)))
        budget = max(1.5 * budget, 0.3 * spent)
    return trace


def _uint16_matrix(problem: nt.TSP) -> np.ndarray:
    if problem.matrix is not None:
        return (problem.matrix * min(1, 65535 / problem.matrix.max()) + 0.5).astype(np.uint16)
    points, stops = problem.coordinates, np.arange(problem.n)
    planar = problem.metric in ("EUC_2D", "CEIL_2D")
    longest = math.hypot(*np.ptp(points, axis=0)) if planar else 2 * problem.distance(0, stops).max()
    scale = min(1, 65534 / longest)
    matrix = np.empty((problem.n, problem.n), np.uint16)
    for row in range(0, problem.n, 64):
        rows = slice(row, row + 64)
        block = cdist(points[rows], points) if planar else problem.distance(stops[rows, None], stops)
        matrix[rows] = block * scale + 0.5
    np.fill_diagonal(matrix, 0)
    return matrix
