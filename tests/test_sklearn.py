import pickle

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

import neurotour as nt

pytest.importorskip("sklearn")

import joblib
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from neurotour.lab.experiments.data import two_spirals
from neurotour.sklearn import GrowingCellClassifier, GrowingCellStructure, GrowingGrid, GrowingNeuralGas

every_kind = pytest.mark.parametrize(
    "kind", [GrowingNeuralGas, GrowingGrid, GrowingCellStructure, GrowingCellClassifier]
)
IRIS, SPECIES = datasets.load_iris(return_X_y=True)
DIGITS, FIGURES = datasets.load_digits(return_X_y=True)


def components(units, edges):
    return connected_components(coo_array((np.ones(len(edges)), edges.T), (len(units),) * 2))


def more(estimator, X, y):
    classes = {"classes": [0, 1, 2]} if isinstance(estimator, GrowingCellClassifier) else {}
    return estimator.partial_fit(X, y, **classes)


@every_kind
def test_scikit_learns_own_checks(kind):
    check_estimator(kind(n_units=20), on_skip=None)


@pytest.mark.parametrize("shape", ["moons", "circles"])
@pytest.mark.parametrize(("n", "noise"), [(100, 0), (300, 0.05), (1500, 0.07)])
def test_defaults_find_the_two_clusters(shape, n, noise):
    for seed in range(4):
        options = {"factor": 0.5} if shape == "circles" and noise else {}
        X, y = getattr(datasets, f"make_{shape}")(n, noise=noise, random_state=seed, **options)
        gas = GrowingNeuralGas(random_state=seed).fit(X)
        assert gas.n_clusters_ == 2
        assert adjusted_rand_score(y, gas.labels_) > 0.98
        assert adjusted_rand_score(components(gas.units_, gas.edges_)[1], gas.unit_labels_) == 1
        assert components(*nt.NeuralGas().fit(X, seed))[0] == 2


def test_fifty_units_all_lie_on_the_moons():
    X, y = datasets.make_moons(1000, noise=0.05, random_state=0)
    units, edges = nt.NeuralGas(units=50).fit(X)
    assert components(units, edges)[0] == 2
    assert np.linalg.norm(units[:, None] - X, axis=2).min(axis=1).max() < 0.05
    assert adjusted_rand_score(y, GrowingCellStructure(random_state=0).fit_predict(X)) == 1


@pytest.mark.parametrize(("columns", "centres"), [(1, 1), (2, 1), (10, 1), (10, 6), (100, 12)])
def test_clouds_are_counted_in_any_dimension(columns, centres):
    X, _ = datasets.make_blobs(600, columns, centers=centres, random_state=1)
    assert GrowingNeuralGas(random_state=0).fit(X + 1e9).n_clusters_ == centres


def test_a_sorted_stream_gives_the_same_clusters():
    X, y = datasets.make_moons(1200, noise=0.05, random_state=0)
    gas = GrowingNeuralGas(random_state=0)
    for batch in np.split(X[y.argsort()], 12):
        gas.partial_fit(batch)
    assert adjusted_rand_score(y, gas.predict(X)) == 1


@pytest.mark.parametrize("kind", [GrowingNeuralGas, GrowingCellStructure])
def test_results_do_not_depend_on_when_they_are_asked_for(kind):
    watched, left_alone = kind(random_state=0), kind(random_state=0)
    for batch in np.split(IRIS, 15):
        assert len(watched.partial_fit(batch).labels_) == len(batch)
        left_alone.partial_fit(reused := batch.copy())
        reused[:] = 0
    assert "units_" not in vars(left_alone)
    for name in ("labels_", "units_", "edges_", "n_clusters_"):
        assert np.array_equal(getattr(left_alone, name), getattr(watched, name))


def test_the_grid_quantises_digits_nearly_as_well_as_k_means():
    grid = GrowingGrid(random_state=0).fit(DIGITS)
    means = KMeans(len(grid.units_), random_state=0).fit(DIGITS)
    assert grid.quantization_error(DIGITS) < 1.05 * means.transform(DIGITS).min(axis=1).mean()
    assert np.array_equal(grid.labels_, grid.transform(DIGITS).argmin(axis=1))
    table = grid.units_.reshape(*grid.shape_, -1)
    beside = np.linalg.norm([table[0, 1] - table[0, 0], table[1, 0] - table[0, 0]], axis=1)
    assert grid.u_matrix_[0, 0] == pytest.approx(beside.mean())


def test_the_classifier_learns_spirals_and_digits():
    X, y = two_spirals()
    assert GrowingCellClassifier(random_state=0).fit(X, y).score(X, y) == 1
    X, held_out, y, truth = train_test_split(DIGITS, FIGURES, random_state=0)
    assert GrowingCellClassifier(random_state=0).fit(X, y).score(held_out, truth) >= 0.97
    streamed = GrowingCellClassifier(random_state=0)
    for rows in np.array_split(np.arange(len(X)), 10):
        streamed.partial_fit(X[rows], y[rows], classes=range(10))
    assert streamed.score(held_out, truth) >= 0.9


@every_kind
def test_a_stored_network_goes_on_as_the_original_does(kind, tmp_path):
    original = more(kind(random_state=0), IRIS[::7], SPECIES[::7])
    joblib.dump(original, tmp_path / "network")
    copies = pickle.loads(pickle.dumps(original)), joblib.load(tmp_path / "network")
    size = len(original.units_)
    assert len(more(original, IRIS, SPECIES).units_) > size
    for copy in copies:
        assert np.array_equal(more(copy, IRIS, SPECIES).units_, original.units_)


@every_kind
def test_a_search_over_a_pipeline(kind):
    steps = make_pipeline(StandardScaler(), kind(random_state=0), LogisticRegression(max_iter=500))
    search = GridSearchCV(steps, {f"{kind.__name__.lower()}__n_units": [4, 12]}, cv=2)
    assert search.fit(IRIS, SPECIES).best_score_ > 0.85


@every_kind
@pytest.mark.parametrize(
    "X", [np.ones((1, 2)), np.ones((30, 40)), np.eye(2).repeat(20, axis=0)], ids=np.shape
)
def test_repeated_rows_get_a_unit_on_them(kind, X):
    assert kind(random_state=0).fit(X, np.arange(len(X)) % 2).quantization_error(X) < 1e-3


@every_kind
@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([[0, 1], [2, np.nan]], "Row 1, column 1 holds nan"),
        ([[0, 1], [1e200, 3]], "Row 1, column 0 holds 1e.200"),
        ([[0, 1], [2]], "differ in length"),
        (np.empty((0, 2)), "0 sample"),
    ],
)
def test_bad_data_is_named(kind, X, message):
    with pytest.raises(ValueError, match=message):
        kind().fit(X, [0, 1])


@every_kind
def test_a_change_of_dimension_and_bad_parameters_are_refused(kind):
    with pytest.raises(ValueError, match=r"X has 3 features, but .* 4"):
        more(more(kind(), IRIS, SPECIES), IRIS[:, :3], SPECIES)
    for name, value in [("n_units", 0), ("rate", 2)]:
        with pytest.raises(nt.InputError, match=f"{name} must be"):
            kind(**{name: value}).fit(IRIS, SPECIES)


@pytest.mark.parametrize("X", [[[0, np.nan]], [[0, 1], [2]], [], np.empty((3, 0))], ids=str)
def test_fit_refuses_the_same(X):
    with pytest.raises(nt.InputError):
        nt.NeuralGas().fit(X)


@every_kind
@pytest.mark.parametrize("columns", [1, 2, 4])
def test_the_picture_has_every_row_unit_and_edge(kind, columns):
    network = kind(n_units=12, random_state=0).fit(IRIS[:, :columns], SPECIES)
    ax = nt.plot_network(network, IRIS[:, :columns], ax=Figure().subplots())
    dots, edges = ax.collections
    assert (len(dots.get_offsets()), len(edges.get_segments())) == (150, len(network.edges_))
    assert len(ax.lines[0].get_xdata()) == len(network.units_)
    assert ("principal" in ax.get_xlabel()) == (columns == 4)


def test_the_u_matrix_and_what_cannot_be_drawn():
    grid, ax = GrowingGrid(30, random_state=0).fit(IRIS), Figure().subplots()
    assert np.array_equal(nt.plot_u_matrix(grid, ax).images[0].get_array(), grid.u_matrix_)
    nt.plot_network(nt.GrowingGrid().fit(IRIS), IRIS, SPECIES, ax)
    with pytest.raises(nt.InputError, match="fitted"):
        nt.plot_network(GrowingGrid())
    with pytest.raises(nt.InputError, match="has 4 features"):
        nt.plot_network(grid, IRIS[:, :2])
