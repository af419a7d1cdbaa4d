"""Whether two programs do the same: a proof, a counterexample, or neither."""
