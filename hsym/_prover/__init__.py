"""Search for a proof or a witness, for claims without integrals, sums or limits."""
