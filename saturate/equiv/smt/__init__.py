"""TensorFlow's ops as Z3 formulas: proofs over terms, and inputs that tell programs apart."""

from saturate.equiv.smt.programs import distinguishing_inputs
from saturate.equiv.smt.terms import Counterexample, Term, terms_equal

__all__ = ["Counterexample", "Term", "distinguishing_inputs", "terms_equal"]
