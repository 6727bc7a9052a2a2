"""Fitting a kernel machine to 6,000 samples, against scikit-learn."""

import resource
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


CASES = [
    Case(name="fit 6,000 samples, sign kernel", peer="KernelRidge", target=1, prepare=fitting("sign")),
    Case(name="fit 6,000 samples, Gaussian kernel", peer="KernelRidge", target=1, prepare=fitting("gaussian")),
]


def own_peak_mebibytes():
    # On Linux, ru_maxrss starts from the parent's peak.
    if (status := Path("/proc/self/status")).exists():
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) / 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def peak_mebibytes(call):
    """The peak resident memory of a fresh process that makes the data and runs `call`, imports included."""
    script = f"import bench_kernels as b; b.{call}; print(b.own_peak_mebibytes())"
    run = subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parent, capture_output=True, check=True)
    return float(run.stdout)


def memory():
    ours, theirs = peak_mebibytes("fit_ours(*b.data(), 'sign')"), peak_mebibytes("fit_theirs(*b.data())")
    share = f"{ours / theirs:.0%}; the target of 70% is {'met' if ours <= 0.7 * theirs else 'missed'}"
    return f"Peak memory of a kernel fit: {ours:.0f} MiB against KernelRidge's {theirs:.0f} MiB, or {share}."
