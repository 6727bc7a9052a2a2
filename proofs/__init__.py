"""The claims of the two papers, one file for each topic. `hsym verify` runs them.

We worked from machine transcriptions, so every defect is one of the text as transcribed.
"""

import pkgutil

_PRESENT = {module.name for module in pkgutil.iter_modules(__path__)}
_TOPICS = {
    "hierarchical-splines": (
        "pooling ramps quadratic kernels kernels_absolute splines universality series iterated_ramps complexity "
        "invariance appendix appendix_splines"
    ),
    "continuous-networks": "integral_networks affine_networks rates generated_weights sign_kernel kernel_machine tables",
}
PAPERS = {paper: [topic for topic in topics.split() if topic in _PRESENT] for paper, topics in _TOPICS.items()}
PAPERS["hierarchical-splines"] += sorted(_PRESENT - {topic for topics in PAPERS.values() for topic in topics})
