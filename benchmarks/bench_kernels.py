"""Fitting a kernel machine to 6,000 samples, and a Gram matrix, against scikit-learn."""

import subprocess
import sys
from pathlib import Path

import numpy as np
from harness import Case

SAMPLES, FEATURES, CLASSES = 6000, 256, 10
WIDTH, DECAY = 16.0, 1e-3


def data():
    random = np.random.default_rng(0)
    labels = random.integers(CLASSES, size=SAMPLES)
    return random.normal(size=(CLASSES, FEATURES))[labels] / 3 + random.normal(size=(SAMPLES, FEATURES)), labels


def require_fit(predicted, labels):
    if (predicted != labels).any():
        raise AssertionError("The machine does not reproduce its training labels.")


def fit_ours(points, labels, kernel):
    from hsym.kernels import KernelClassifier

    machine = KernelClassifier(kernel=kernel, weight_decay=DECAY, width=WIDTH).fit(points, labels)
    require_fit(machine.predict(points[:50]), labels[:50])


def fit_theirs(points, labels):
    from sklearn.kernel_ridge import KernelRidge

    targets = np.where(labels[:, None] == np.arange(CLASSES), 1.0, -1.0)
    machine = KernelRidge(alpha=DECAY, kernel="rbf", gamma=0.5 / WIDTH**2).fit(points, targets)
    require_fit(machine.predict(points[:50]).argmax(axis=1), labels[:50])


def fitting(kernel):
    def prepare():
        import sklearn.kernel_ridge  # noqa: F401

        from hsym.kernels import KernelClassifier  # noqa: F401

        points, labels = data()
        return lambda: fit_ours(points, labels, kernel), lambda: fit_theirs(points, labels)

    return prepare


def gram():
    from sklearn.metrics.pairwise import rbf_kernel

    from hsym.kernels import gaussian

    points = data()[0]
    corner = np.exp(-0.5 * ((points[0] - points[-1]) ** 2).sum() / WIDTH**2)

    def checked(matrix):
        np.testing.assert_allclose(matrix[0, -1], corner)

    return lambda: checked(gaussian(width=WIDTH)(points)), lambda: checked(rbf_kernel(points, gamma=0.5 / WIDTH**2))


CASES = [
    Case(name="kernel-fit-sign", peer="KernelRidge", target=1, prepare=fitting("sign")),
    Case(name="kernel-fit-gaussian", peer="KernelRidge", target=1, prepare=fitting("gaussian")),
    Case(name="kernel-gram-gaussian", peer="rbf_kernel", target=1, prepare=gram),
]


def peak_mebibytes(call):
    """The peak resident memory of a fresh process that makes the data and runs `call`, imports included."""
    script = f"import resource, bench_kernels as b; b.{call}; print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)"
    run = subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parent, capture_output=True, check=True)
    return int(run.stdout) / (2**20 if sys.platform == "darwin" else 2**10)


def memory():
    ours, theirs = peak_mebibytes("fit_ours(*b.data(), 'sign')"), peak_mebibytes("fit_theirs(*b.data())")
    if ours > 0.7 * theirs:
        return f"kernel fit: {ours:.0f} MiB against KernelRidge's {theirs:.0f} MiB, which MISSES the target of 70%"
    return f"kernel fit: {ours:.0f} MiB against KernelRidge's {theirs:.0f} MiB, or {ours / theirs:.0%} (target 70%)"
