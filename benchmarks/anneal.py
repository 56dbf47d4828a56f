"""Race `anneal` against tuned dwave-samplers and OpenJij, on one thread each.

python benchmarks/anneal.py tts [G1 G11 …]     time to 99.9% of the best known cut, with 99% confidence
python benchmarks/anneal.py untuned [NAME …]   time to the peer's median after 30,000 sweeps, on new graphs
python benchmarks/anneal.py rates              updates a second
python benchmarks/anneal.py easy               tiny models and easy targets
python benchmarks/anneal.py penalties          constrained problems, in equal time
python benchmarks/anneal.py files              default runs on the public files
python benchmarks/anneal.py records [G1 …]     the cuts of Gset after up to 10 s on two threads
python benchmarks/anneal.py scale              two threads, and a million variables
"""

import math
import resource
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import dimod
import numpy as np
from anneal_models import GRAPHS, PENALTY_MODELS, random_ising
from common import DATA, best_known, median_time, timed
from dwave.samplers import SimulatedAnnealingSampler

import neurotour as nt
from neurotour.dimod import BoltzmannSampler, from_bqm

# The peer's range of β for the Ising form and the lengths it tries, then the lengths that `anneal` tries.
TUNED = {
    "G1": ((0.1, 1.0), (300, 1000), (70, 100)),
    "G11": ((0.9, 4.0), (3000, 10_000), (500, 1000)),
    "G14": ((0.9, 4.5), (30_000,), (1000, 2000)),
    "G22": ((0.25, 1.6), (1000, 2000), (150, 200)),
    "G55": ((0.6, 3.5), (60_000,), (2000, 3000)),
}
PEER, OURS = SimulatedAnnealingSampler(), BoltzmannSampler()


def median_seconds(call: Callable[[], Any], repeats: int = 9) -> float:
    call()
    return median_time(call, repeats)


def as_bqm(model: nt.QUBO) -> dimod.BinaryQuadraticModel:
    """The Ising form of a model, whose energy is the objective, negated if that is maximised."""
    _, rows, columns, weights = model.triangle()
    sign, pairs = -1 if model.maximize else 1, rows != columns
    quadratic = rows[pairs], columns[pairs], sign * weights[pairs]
    binary = dimod.BQM.from_numpy_vectors(sign * model.linear, quadratic, sign * model.offset, "BINARY")
    return binary.change_vartype("SPIN", inplace=False)


def peer_cuts(bqm: Any, betas: tuple[float, float], sweeps: int, reads: int, seed: int) -> tuple[float, Any]:
    """The seconds of each read, set-up aside, and the cuts. A cut's couplings are half the edge weights."""
    schedule = np.append(2 * np.geomspace(*betas, sweeps), [1e3] * 3)
    found = PEER.sample(bqm, num_reads=reads, beta_schedule_type="custom", beta_schedule=schedule, seed=seed)
    return found.info["timing"]["sampling_ns"] / 1e9 / reads, -found.record.energy


def tts99(seconds: float, hits: int, runs: int) -> float:
    """With no hit, this counts one, so it is a lower bound."""
    return seconds * (1 if hits == runs else max(1, math.log(0.01) / math.log(1 - max(hits, 1) / runs)))


def tts(*names: str) -> None:
    ratios = []
    for name in names or TUNED:
        model, (betas, theirs, ours) = nt.read_qubo(DATA / f"gset/{name}.txt"), TUNED[name]
        target, bqm, peer, tuned = 0.999 * best_known()[f"gset/{name}.txt"], as_bqm(model), [], []
        for sweeps in theirs:
            reads = int((30 if len(theirs) == 1 else 3) * 70e6 / (sweeps * model.n))
            seconds, cuts = peer_cuts(bqm, betas, sweeps, reads, 0)
            hits = int((cuts >= target).sum())
            peer.append((tts99(seconds, hits, reads), f"{hits}/{reads} hits at {sweeps} sweeps"))
        runs = 20 if model.n > 2000 else 100
        for sweeps in ours:
            run = partial(nt.anneal, model, threads=1, schedule=nt.Schedule(sweeps=sweeps))
            run()
            results = [timed(partial(run, seed=seed)) for seed in range(runs)]
            hits = sum(result.objective >= target for _, result in results)
            seconds = float(np.mean([seconds for seconds, _ in results]))
            tuned.append((tts99(seconds, hits, runs), f"{hits}/{runs} hits at {sweeps} sweeps"))
        run = partial(nt.anneal, model, target=target, threads=1)
        run()
        untuned = np.quantile([timed(partial(run, seed=seed))[0] for seed in range(runs)], [0.5, 0.99])
        ratios.append(min(peer)[0] / min(tuned)[0])
        print(
            f"{name}: peer {1e3 * min(peer)[0]:.0f} ms ({min(peer)[1]}), ours {1e3 * min(tuned)[0]:.1f} ms "
            f"({min(tuned)[1]}): {ratios[-1]:.0f}×. Untuned median and 99%: {np.round(1e3 * untuned, 1)} ms"
        )
    print(f"geometric mean {np.exp(np.mean(np.log(ratios))):.0f}×")


def untuned(*names: str) -> None:
    for name in names or GRAPHS:
        make, betas = GRAPHS[name]
        model = make()
        seconds, cuts = peer_cuts(as_bqm(model), betas, 30_000, 3, 0)
        run = partial(nt.anneal, model, target=float(np.median(cuts)) - 1e-9, threads=1)
        run()
        results = [timed(partial(run, seed=seed)) for seed in range(7)]
        ours = np.median([took if result.stop_reason == "target" else np.inf for took, result in results])
        print(f"{name}: peer {seconds:.2f} s, ours {1e3 * ours:.1f} ms: {seconds / ours:.0f}×")


def rates() -> None:
    """Whole calls of the same dimod interface for ours, and sampling alone for dwave-samplers."""
    import openjij

    ratios = []
    for name, (betas, _, _) in TUNED.items():
        bqm = as_bqm(nt.read_qubo(DATA / f"gset/{name}.txt"))
        peer = 2003 * len(bqm) / peer_cuts(bqm, betas, 2000, 2, 0)[0]
        call = partial(OURS.sample, bqm, 2 * np.array(betas), num_reads=64, num_sweeps=2000, threads=1)
        ours = 64 * 2000 * len(bqm) / median_seconds(call, 3)
        ratios.append(ours / peer)
        print(f"{name}: peer {peer / 1e6:.0f}, ours {ours / 1e6:.0f} million a second: {ours / peer:.0f}×")
    print(f"geometric mean {np.exp(np.mean(np.log(ratios))):.0f}×")
    rng = np.random.default_rng(0)
    for kind, weights in [
        ("±1", rng.choice([-1.0, 1.0], (1000, 1000))),
        ("normal", rng.normal(size=(1000, 1000))),
    ]:
        bqm = dimod.BQM(np.zeros(1000), np.triu(weights, 1), 0.0, "SPIN")
        found = openjij.SASampler().sample(bqm, beta_min=0.03, beta_max=0.2, num_sweeps=4000, sparse=False)
        peer = 4000 * 1000 / (found.info["execution_time"] / 1e6)
        call = partial(OURS.sample, bqm, (0.03, 0.2), num_reads=16, num_sweeps=4000, threads=1)
        ours = 16 * 4000 * 1000 / median_seconds(call, 3)
        print(f"dense {kind}: OpenJij {peer / 1e6:.0f}, ours {ours / 1e6:.0f} M a second: {ours / peer:.1f}×")


def easy() -> None:
    print("milliseconds: peer's sampler, ours, anneal")
    for n in (3, 10, 30, 60):
        bqm = dimod.generators.uniform(n, "SPIN", low=-1, high=1, seed=n)
        calls = partial(PEER.sample, bqm), partial(OURS.sample, bqm), partial(nt.anneal, from_bqm(bqm))
        print(f"{n} variables, defaults:", *(f"{1e3 * median_seconds(call, 31):.2f}" for call in calls))
    for name in ("G1", "G11", "G55"):
        model, betas = nt.read_qubo(DATA / f"gset/{name}.txt"), 2 * np.array(TUNED[name][0])
        peer, ours = (
            partial(sampler.sample, as_bqm(model), betas, num_sweeps=10, seed=0) for sampler in (PEER, OURS)
        )
        calls = peer, ours, partial(nt.anneal, model, target=-peer().first.energy, threads=1)
        print(f"{name}, the cut after 10 sweeps:", *(f"{1e3 * median_seconds(call):.2f}" for call in calls))


def penalties() -> None:
    for name, make in PENALTY_MODELS.items():
        model = make()
        bqm, run = as_bqm(model), partial(nt.anneal, model, threads=1)
        run(time_limit=0.2)
        seconds, found = timed(partial(PEER.sample, bqm, num_reads=30, seed=0))
        plain = run(time_limit=seconds, schedule=nt.Schedule(tabu=False)).objective
        print(
            f"{name}, {seconds:.2f} s, lower is better: peer {found.first.energy:.5g}, "
            f"ours without tabu search {plain:.5g}, ours {run(time_limit=seconds).objective:.5g}"
        )


def files() -> None:
    for file, best in best_known().items():
        if file.startswith(("qubo/", "gset/")):
            model = nt.read_qubo(DATA / file, maximize=best > 0)
            results = [nt.anneal(model, seed=seed) for seed in range(3)]
            seconds = np.median([result.seconds for result in results])
            print(
                f"{file}: best known {best:.0f}, found",
                *(f"{r.objective:.0f}" for r in results),
                f"in {seconds:.3f} s",
            )


def records(*names: str) -> None:
    """The cut after up to 10 s on two threads, and the seconds until it was reported, for five seeds."""
    for file, best in best_known().items():
        if file.startswith("gset/") and (not names or file[5:-4] in names):
            model = nt.read_qubo(DATA / file)
            run = partial(
                nt.anneal, model, time_limit=10, threads=2, callback=lambda now, best=best: now.value >= best
            )
            results = [run(seed=seed) for seed in range(5)]
            found = ", ".join(f"{result.objective:.0f} in {result.seconds:.1f} s" for result in results)
            print(f"{file}: record {best:.0f}, found {found}", flush=True)


def scale() -> None:
    model = nt.read_qubo(DATA / "gset/G22.txt")
    for label, call in [
        ("anneal", partial(nt.anneal, model)),
        ("dimod", partial(OURS.sample, as_bqm(model), num_reads=1024)),
    ]:
        one, two = (median_seconds(partial(call, threads=threads), 3) for threads in (1, 2))
        print(f"{label} on G22: {one:.2f} s on one thread, {two:.2f} s on two: {one / two:.2f}×")
    seconds, model = timed(partial(random_ising, 1_000_000, 6))
    print(f"1,000,000 variables with 3,000,000 couplings: made in {seconds:.1f} s")
    for limit in (None, 1.0):
        result = nt.anneal(model, time_limit=limit)
        print(f"time_limit={limit}: {result.objective / model.n:.4f} a spin in {result.seconds:.2f} s")
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    races = {race.__name__: race for race in (tts, untuned, rates, easy, penalties, files, records, scale)}
    if len(sys.argv) < 2 or sys.argv[1] not in races:
        sys.exit(__doc__)
    races[sys.argv[1]](*sys.argv[2:])
