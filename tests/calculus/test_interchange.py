"""Limits that become integrals, against the expression far along the limit."""

import pytest
from calculus_reference import SCOPE, derived, value_at

from hsym._language.reading import read


@pytest.mark.parametrize(
    ("body", "to", "near"),
    [
        ("Sum(relu(x - k/n)^2, (k, 0, n - 1))/n", "oo", 10**5),
        ("Sum(sigmoid(x*k/n)/n, (k, 1, n))", "oo", 10**5),
        ("Sum(k/(n^2 + k^2), (k, 1, 2*n))", "oo", 10**5),
        ("3*Sum(relu(cos(2*pi*k/n)), (k, 1, n))/(2*n)", "oo", 10**5),
        ("Integral(softplus(n*(z + x))/n*phi(z), (z, -oo, oo))", "oo", 10**5),
        ("Integral(tanh(n*z)^2*phi(z - x), (z, -oo, oo))/n^2", "0", 1e-4),
        ("Integral(z^2*sigmoid(n*z)*phi(z - x), (z, -oo, oo))", "oo", 10**5),
    ],
)
def test_the_limit_is_near_the_expression(body, to, near):
    form = derived(f"Limit({body}, n, {to})")
    assert form.value is not None, form.reason
    for x in (0.4, -0.7):
        expected = float(value_at(read(body, SCOPE), {"x": x, "n": near}))
        assert float(value_at(form.value, {"x": x})) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize(
    "text",
    [
        "Limit(Integral(n*sigmoid(n*z)*sigmoid(-n*z)*phi(z), (z, -oo, oo)), n, oo)",  # the mass gathers at 0
        "Limit(Integral(tanh(z/n)^2*n/(1 + z^2), (z, -oo, oo)), n, oo)",  # the mass moves away
        "Limit(Sum(sigmoid(k/n), (k, 1, n)), n, oo)",
        "Limit(Sum(sigmoid(k/n)*sin(pi*n*k/n + pi/2), (k, 1, n))/n, n, oo)",
        "Limit(Sum(sigmoid(k/n)/sqrt(k/n), (k, 0, n))/n, n, oo)",
    ],
)
def test_no_value_comes_from_an_exchange_that_is_not_justified(text):
    assert derived(text).value is None
