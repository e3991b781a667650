"""Tokenisers, word vectors and hub weights."""
