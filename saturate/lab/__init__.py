"""Experiments: sweeps, reports, drawings, and the exchange of e-graphs with other tools."""
