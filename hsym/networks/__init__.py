"""Networks with exact weights: layers, groups, pooling and model files."""

from hsym.networks._loading import load
from hsym.networks._network import Network

__all__ = ["Network", "load"]
