"""The claims of the two papers, one file for each topic. `hsym verify` runs them.

We worked from machine transcriptions, so every defect is one of the text as transcribed.
"""

# Each paper's topics, in its own order.
PAPERS = {
    "hierarchical-splines": (
        "pooling",
        "ramps",
        "quadratic",
        "kernels",
        "kernels_absolute",
        "splines",
        "universality",
        "series",
        "iterated_ramps",
        "complexity",
        "invariance",
        "appendix",
        "appendix_splines",
    ),
    "continuous-networks": (
        "integral_networks",
        "affine_networks",
        "rates",
        "generated_weights",
        "sign_kernel",
        "kernel_machine",
        "tables",
    ),
}
