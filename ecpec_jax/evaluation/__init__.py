"""Metrics and threshold search. No JAX."""
