"""Networks whose sum over hidden units is an integral: paths of weights, their discretisations and generators."""

from hsym.continuous._generated import WeightPrior, generated_weights
from hsym.continuous._network import AffineNetwork, ContinuousNetwork
from hsym.continuous._piece import AffinePiece, affine_piece

__all__ = ["AffineNetwork", "AffinePiece", "ContinuousNetwork", "WeightPrior", "affine_piece", "generated_weights"]
