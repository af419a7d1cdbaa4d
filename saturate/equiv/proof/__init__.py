"""The parts of a proof that every outcome of one program is an outcome of another."""
