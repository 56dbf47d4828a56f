"""`neurotour anneal`."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from neurotour.cli.shared.cluster import run_solver
from neurotour.cli.shared.console import announce_compiling, print_fields, print_json
from neurotour.cli.shared.options import Json, Limits, OptionGroup, Runs, Scheduler, Threads
from neurotour.cli.shared.outputs import check_paths, deliver
from neurotour.core.errors import InfeasibleError, InputError

if TYPE_CHECKING:
    from neurotour.results.anneal import AnnealResult

_FILE = "An LP, MPS, QAPLIB, DIMACS or QUBO file, or a matrix; - for standard input."
_OUTPUT = "Save each variable's value as .csv, .tsv, .xlsx or .json. May be given several times."
_FORMATS = (
    "lp, mps, qaplib, dimacs, gset, qbsolv, biqmac, orlib, coo, ising, graph, csv, mtx, npy or npz, "
    "where the file leaves it open."
)
_POSES = "What to ask of a graph: max-cut, independent-set, clique, colouring or partition."
_NEURONS = "The Hopfield network's neurons: normalised, sigmoid or threshold."
_SHOWN = 20  # alternatives in the summary


@dataclass(frozen=True)
class Posing(OptionGroup):
    """The keywords of `read_model` that say what a file means."""

    format: Annotated[str | None, Option(metavar="F", help=_FORMATS)] = None
    maximize: Annotated[
        bool | None, Option("--maximize/--minimize", help="The sense, if not the file's own.")
    ] = None
    pose: Annotated[str | None, Option(metavar="PROBLEM", help=_POSES)] = None
    colours: Annotated[
        int | None, Option("--colours", "--colors", metavar="K", help="Colour a graph with K colours.")
    ] = None


@dataclass(frozen=True)
class Annealing(OptionGroup):
    """What only `anneal` takes."""

    keep: Annotated[int, Option(metavar="K", help="Keep the K best distinct answers found.")] = 1
    mode: Annotated[str, Option(metavar="M", help="sequential, synchronous or asynchronous.")] = "sequential"


def anneal(
    file: Annotated[str, Argument(help=_FILE)],
    *,
    output: Annotated[list[str] | None, Option("-o", "--output", metavar="OUT", help=_OUTPUT)] = None,
    posing: Posing,
    problem: Annotated[
        int | None, Option(metavar="K", help="Which problem of an OR-Library file, from 1.")
    ] = None,
    decimal: Annotated[
        str | None, Option(metavar="MARK", help="A CSV file's decimal mark, where 1,234 leaves it open.")
    ] = None,
    method: Annotated[str | None, Option(metavar="M", help="boltzmann, the default, or hopfield.")] = None,
    neuron: Annotated[str | None, Option(metavar="N", help=_NEURONS)] = None,
    animate: Annotated[str | None, Option(metavar="OUT", help="Film the run as a .gif.")] = None,
    annealing: Annealing,
    classic: Annotated[
        bool, Option("--classic", help="Use the published schedule and nothing else.")
    ] = False,
    limits: Limits,
    threads: Threads = None,
    runs: Runs = None,
    scheduler: Scheduler = None,
    json: Json = False,
) -> None:
    """Solve a model with constraints, a problem on a graph, or a QUBO, with the Boltzmann machine."""
    from neurotour.annealing import pipeline
    from neurotour.annealing.flips.temperatures import Schedule
    from neurotour.io.models import answers
    from neurotour.io.models.reading import read_model

    if animate and (runs is not None or scheduler):
        raise InputError("--animate films one run on this machine. Leave out --runs and --scheduler.")
    outputs = output or []
    check_paths([*outputs, *filter(None, [animate])], [file])
    announce_compiling()  # reading a model already needs kernels
    model = read_model(file, problem=problem, decimal=decimal, **posing.given())
    for path in outputs:
        answers.check_format(path, model, annealing.keep)
    options = limits.given() | annealing.given() | {"threads": threads, "method": _network(method, neuron)}
    if classic:
        options["schedule"] = Schedule.classic()
    films = {}
    if animate:
        from neurotour.lab.animation import Recorder

        options["callback"] = recorder = Recorder(model)
        recorder.check(animate)
        films[animate] = recorder.save
    try:
        result = run_solver(pipeline.anneal, model, runs, scheduler, **options)
    except InfeasibleError as error:
        if json:
            print_json({"error": str(error), **answers.infeasibility(error)})
        for path, save in films.items():
            save(path, error)
        raise
    pictures = {path: partial(save, result=result) for path, save in films.items()}
    show = partial(print_json, result.as_dict()) if json else partial(print_fields, _summary(result))
    deliver(show, dict.fromkeys(outputs, partial(answers.write_answer, result)), pictures)


def _network(method: str | None, neuron: Any) -> Any:
    if neuron is None:
        return "boltzmann" if method in (None, "auto") else method
    if method != "hopfield":
        raise InputError("--neuron has no effect without --method hopfield. Leave it out.")
    from neurotour.networks.hopfield.network import Hopfield

    return Hopfield(neuron=neuron)


def _summary(result: "AnnealResult") -> dict[str, str | None]:
    from neurotour.io.models import answers

    model, others = result.model, [f"{objective:.15g}" for _, objective in result.alternatives[1:]]
    part, sense = getattr(model, "part", None), "maximize" if model.maximize else "minimize"
    return {
        "Problem": f"{model.kind} with {answers.size_of(model)}, read as {getattr(model, 'format', None)}",
        "Part": part and f"{part}. Choose with --problem.",
        "Cut" if model.kind == "max-cut" else "Objective": f"{result.objective:.15g} ({sense})",
        "Next best": ", ".join(others[:_SHOWN]) + (", ..." if len(others) > _SHOWN else ""),
        "Found by": result.found_by + (f", in {result.mode} mode" if result.mode != "sequential" else ""),
        "Stopped": f"{result.stop_reason.replace('_', ' ')}, after {result.seconds:.3f} s",
        **answers.describe(result),
    }
