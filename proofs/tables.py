"""The talk's three tables, which compare the sign kernel with Gaussian kernels of several widths.

Nothing here can be proved. `hsym tables` fits the machines and sets its error rates beside the printed ones. The
slides give only the 6000 training samples, so the loss, the splits and the scaling of the inputs are our guesses.
"""

from hsym import Claim, claim


@claim(
    "table-usps",
    place="Slide “Results on USPS”",
    printed="On USPS the sign kernel has a test error of 4.07%, and the best Gaussian, σ = 6, has 3.58%.",
)
def usps(c: Claim) -> None:
    """The sign kernel has no width to tune, and ends half a point behind the best Gaussian. A Gaussian that is too
    narrow fails altogether. We blur the digits first: the slides do not say so, but their numbers fit it."""
    c.experiment("hsym tables --data DIR usps")


@claim(
    "table-mnist",
    place="Slide “Results on MNIST”",
    printed="On MNIST the sign kernel has a test error of 4.09%, and the best Gaussian, σ = 5, has 3.33%.",
)
def mnist(c: Claim) -> None:
    """The sign kernel does best with no weight decay. What a decay λ costs it depends on λ/B, and the slides do
    not give their B, so the printed error at λ = 10⁻³ cannot be reproduced from them."""
    c.experiment("hsym tables --data DIR mnist")


@claim(
    "table-letters",
    place="Slide “Results on LETTERS”",
    printed="On LETTERS the sign kernel has a test error of 5.5%, and the best Gaussian, σ = 4, has 5.3%.",
)
def letters(c: Claim) -> None:
    """Here the two come closest. The wide Gaussians need their weight decay tuned as well as their width, while
    the sign kernel needs neither. We standardise each of the 16 features."""
    c.experiment("hsym tables --data DIR letters")
