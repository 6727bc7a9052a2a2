"""Past a limit the refusal names it, and needs little memory."""

import resource
import subprocess
import sys

import pytest

DOUBLING = [f"--let=f{k + 1}(x) = f{k}(x + 1) * f{k}(2*x)" for k in range(60)]


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))


@pytest.mark.parametrize(
    ("arguments", "limit"),
    [
        (["prove", "9^9^9^9 > 0"], "exponent"),
        (["prove", "1e999999999 > 0"], "exponent"),
        (["prove", "(9^99999)^99999 > 0"], "number_bits"),
        (["prove", "(" * 30_000 + "x" + ")" * 30_000 + " > 0"], "nesting"),
        (["prove", "f60(x) > 0", "--let=f0(x) = relu(x)", *DOUBLING], "graph_nodes"),
    ],
)
def test_refusal(arguments, limit):
    command = [sys.executable, "-m", "hsym", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap_memory, timeout=120, check=False)
    assert done.returncode == 2
    assert f"limit {limit} =" in done.stderr


@pytest.mark.parametrize(("value", "message"), [("3", "limit exponent = 3"), ("many", "Set it to a whole number")])
def test_a_limit_is_set_from_the_environment(monkeypatch, value, message):
    monkeypatch.setenv("HSYM_LIMIT_EXPONENT", value)
    done = subprocess.run(
        [sys.executable, "-m", "hsym", "prove", "x^4 >= 0"], capture_output=True, text=True, check=False
    )
    assert done.returncode == 2
    assert message in done.stderr and "Traceback" not in done.stderr
