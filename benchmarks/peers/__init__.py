"""The peers. They share our readers, tokenisers and scorer, and never import JAX."""
