"""The Conversation record, readers, writers and corpora. No JAX."""
