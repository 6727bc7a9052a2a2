import pickle
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

import hsym
from hsym import kernels
from hsym.kernels import KernelClassifier, KernelRegressor, _arrays


@pytest.fixture(scope="module")
def digits():
    points, labels = load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(labels))
    return [(points[part].astype(np.uint8), labels[part]) for part in (order[:900], order[900:])]


def bordered(gram, decay):
    ones = np.ones((len(gram), 1))
    return np.block([[gram + decay * np.eye(len(gram)), ones], [ones.T, np.zeros((1, 1))]])


@pytest.mark.parametrize("estimator", [KernelClassifier(), KernelRegressor(), KernelRegressor(kernels.gaussian())])
def test_scikit_learn_accepts_the_estimators(estimator):
    check_estimator(estimator, on_skip=None)


@pytest.mark.parametrize("kernel", ["sign", "gaussian", -kernels.absolute(), kernels.ntk("relu", depth=2)], ids=str)
def test_digits_are_learned_from_unsigned_integers(digits, kernel):
    assert KernelClassifier(kernel, width=25).fit(*digits[0]).score(*digits[1]) > 0.97


@pytest.mark.parametrize("decay", [0, 1e-3, 5])
@pytest.mark.parametrize("kernel", [kernels.gaussian(width=0.7), 3 - kernels.absolute()], ids=str)
def test_mean_and_variance_solve_the_bordered_system(kernel, decay):
    random = np.random.default_rng(1)
    points, targets, new = random.normal(size=(30, 3)), random.normal(size=(30, 2)), random.normal(size=(7, 3))
    machine = KernelRegressor(kernel, weight_decay=decay).fit(points, targets)
    cross = np.hstack([kernel(new, points), np.ones((7, 1))])
    weights = np.linalg.solve(bordered(kernel(points), decay), cross.T).T
    mean, std = machine.predict(new, return_std=True)
    np.testing.assert_allclose(mean, weights[:, :-1] @ targets, atol=1e-9)
    np.testing.assert_allclose(std**2, kernel.diag(new) - (weights * cross).sum(axis=1), atol=1e-9)
    np.testing.assert_allclose(machine.dual_coef_.sum(axis=0), 0, atol=1e-9)


def test_on_a_line_the_sign_kernel_draws_a_broken_line_with_a_bridge_variance():
    machine = KernelRegressor(weight_decay=0).fit([[0], [1], [4]], [1, 3, -3])
    np.testing.assert_allclose(machine.predict([[-9], [0.5], [2], [70]]), [1, 2, 1, -3], atol=1e-9)
    np.testing.assert_allclose(machine.posterior_variance([[1], [2]]), [0, 2 / 4 * (1 * 2) / 3], atol=1e-12)


@pytest.mark.parametrize("decay", [0, 0.1])
def test_duplicate_rows_count_as_often_as_they_occur(decay):
    points, targets = np.array([[0.0], [-0.0], [1], [2], [2], [2]]), np.array([1, 3, 0, 1, 2, 6])
    machine = KernelRegressor("gaussian", weight_decay=decay).fit(points, targets)
    gram = kernels.gaussian()(points)
    solution = np.linalg.lstsq(bordered(gram, decay), [*targets, 0], rcond=1e-12)[0]
    np.testing.assert_allclose(machine.predict(points), gram @ solution[:-1] + solution[-1], atol=1e-9)


@pytest.mark.parametrize("count", [5, 60])
def test_a_kernel_of_low_rank_without_decay_is_least_squares(count):
    random = np.random.default_rng(2)
    points, targets = random.normal(size=(count, 3)), random.normal(size=count)
    design = np.hstack([points, np.ones((count, 1))])
    machine = KernelRegressor(kernels.linear(), weight_decay=0).fit(points, targets)
    np.testing.assert_allclose(machine.predict(points), design @ np.linalg.lstsq(design, targets)[0], atol=1e-8)


def test_rows_that_differ_in_the_last_bit_do_not_blow_up():
    points = np.array([[1.0], [np.nextafter(1, 2)], [2], [3]])
    for kernel in ("sign", "gaussian"):
        machine = KernelRegressor(kernel, weight_decay=0).fit(points, [0, 2, 5, 1])
        np.testing.assert_allclose(machine.predict([[1], [2], [3]]), [1, 5, 1], atol=1e-6)


def test_the_bias_is_not_penalised():
    machine = KernelRegressor("gaussian", weight_decay=1e9).fit([[0], [1]], [100, 102])
    np.testing.assert_allclose(machine.predict([[0], [50]]), 101)


def test_an_indefinite_kernel_warns_and_still_interpolates():
    with pytest.warns(RuntimeWarning, match="not conditionally positive"):
        machine = KernelRegressor(kernels.absolute(), weight_decay=0).fit([[0], [1], [3]], [1, 2, 0])
    np.testing.assert_allclose(machine.predict([[0], [2]]), [1, 1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kernel": "rbf"}, "'sign', 'gaussian'"),
        ({"weight_decay": -1}, "0 or more"),
        ({"weight_decay": float("nan")}, "0 or more"),
        ({"kernel": "gaussian", "width": 0}, "positive"),
        ({"kernel": kernels.from_formula("relu(x - y)")}, "not symmetric"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(hsym.InputError, match=message):
        KernelRegressor(**options).fit([[0], [1]], [0, 1])


def test_a_gram_matrix_past_the_free_memory_is_refused_before_it_is_allocated(monkeypatch):
    monkeypatch.setattr(_arrays, "free_memory", lambda: 2**27)
    with pytest.raises(hsym.LimitError, match=r"5,000 by 5,000 needs 0\.2 GiB"):
        KernelRegressor().fit(np.arange(5000).reshape(-1, 1), np.zeros(5000))


def test_the_free_memory_is_found_on_this_machine():
    with pytest.raises(hsym.LimitError, match="fewer samples"):
        kernels.linear()(np.zeros((3_000_000, 1)))


def test_kernels_plug_into_scikit_learn_and_survive_clone_and_pickle(digits):
    (points, labels), (new, truth) = ((p[:200], t[:200]) for p, t in digits)
    kernel = kernels.gaussian(width=25)
    ours = pickle.loads(pickle.dumps(clone(SVC(kernel=kernel)).fit(points, labels)))
    theirs = SVC(gamma=0.5 / 25**2).fit(points, labels)
    np.testing.assert_allclose(ours.decision_function(new), theirs.decision_function(new), atol=1e-3)

    ridges = (
        KernelRidge(**options).fit(points[:9], labels[:9])
        for options in ({"kernel": kernel}, {"kernel": "rbf", "gamma": 8e-4})
    )
    np.testing.assert_allclose(*(ridge.predict(new[:3]) for ridge in ridges))

    search = GridSearchCV(KernelClassifier(), {"kernel": [kernels.gaussian(width=0.01), kernel]}, cv=2)
    assert search.fit(points, labels).best_params_ == {"kernel": kernel}
    assert pickle.loads(pickle.dumps(search)).score(new, truth) > 0.85


def test_without_scikit_learn_only_the_estimators_are_missing():
    script = (
        "import sys; sys.modules['sklearn'] = None\n"
        "import hsym; from hsym.kernels import *\n"
        "print(linear()([2], [3]))\n"
        "try: hsym.kernels.KernelClassifier\n"
        "except hsym.HsymError as error: print(error)"
    )
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert output.startswith("6.0") and "pip install scikit-learn" in output
