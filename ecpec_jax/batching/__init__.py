"""Conversations to fixed-shape arrays."""
