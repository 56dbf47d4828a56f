import json
import os
import subprocess
import sys

from typer.testing import CliRunner

from neurotour import cli
from neurotour.cli.shared import samples, signals
from neurotour.cli.shared.console import announce_compiling
from neurotour.core import cache, companion
from neurotour.core.jit import compilation
from neurotour.core.progress import interruption
from neurotour.lab.ahead import PARTS, compiling_ahead
from neurotour.lab.experiments.catalogue import LATER_PARTS

# It runs in a process of its own, where no other test has called a kernel.
UNREACHED = """
import gc, importlib, json, pathlib
from numba.core.dispatcher import Dispatcher
import neurotour
from neurotour.cli.shared import samples

for part in (samples.SOLVERS | samples.NETWORKS).values():
    part()
root = pathlib.Path(neurotour.__file__).parent
for file in root.rglob("*.py"):
    if "\\n@kernel" in file.read_text("utf-8"):
        importlib.import_module(".".join(file.relative_to(root.parent).with_suffix("").parts))
kernels = [one for one in gc.get_objects() if type(one).__base__ is Dispatcher]
inside_others = {name for one in kernels if one.signatures for name in one.py_func.__code__.co_names}
ours = [one for one in kernels if one.__module__.startswith("neurotour")]
left = [one for one in ours if not one.signatures and one.__name__ not in inside_others]
print(json.dumps([len(ours), [f"{one.__module__}.{one.__name__}" for one in left]]))
"""


def test_the_samples_reach_every_kernel():
    count, unreached = json.loads(subprocess.check_output([sys.executable, "-c", UNREACHED]))
    assert count > 100 and unreached == []


def test_warmup_says_which_parts_had_nothing_to_compile(monkeypatch):
    monkeypatch.setattr(samples, "SOLVERS", {"nothing": int})
    monkeypatch.setattr(signals, "put_off_at_most", lambda count: None)
    monkeypatch.setattr(interruption, "answer_at_stake", False)
    monkeypatch.setattr(os, "environ", os.environ.copy())
    result = CliRunner().invoke(cli.build(["warmup"]), ["warmup"])
    assert result.exit_code == 0 and str(cache.cache_folder()) in result.stdout
    assert "Already compiled: nothing" in result.stderr


def test_nothing_is_said_to_be_kept_where_it_cannot_be(monkeypatch, tmp_path):
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path / "cache")
    assert "It is kept" in cache.compiling_notice() and not any((tmp_path / "cache").iterdir())
    (tmp_path / "file").touch()
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path / "file" / "cache")
    assert "kept" not in cache.compiling_notice() and "NUMBA_CACHE_DIR" in cache.compiling_notice()
    result = CliRunner().invoke(cli.build(["warmup"]), ["warmup"])
    assert result.exit_code == 1 and "cannot be written" in result.stderr


def test_a_first_compare_has_one_companion_for_the_later_networks(monkeypatch):
    started = []
    monkeypatch.setattr(companion, "start", lambda *command: started.append(command))
    with compiling_ahead(["gcs", "my own", "kohonen", "gcs"], 2), compilation.with_companion("inner", 2):
        compilation.on_start(None)
        compilation.on_end(None)
    assert started == [("neurotour.lab.ahead", "gcs", "kohonen")]
    assert set(LATER_PARTS) <= set(PARTS)


def test_the_wait_is_explained_once_however_many_steps_compile(capsys):
    announce_compiling.cache_clear()
    for _ in range(2):
        announce_compiling()
        compilation.on_start(None)
        compilation.on_end(None)
    assert capsys.readouterr().err.count("Compiling") == 1
