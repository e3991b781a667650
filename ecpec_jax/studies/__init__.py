"""Studies: many runs, or a corpus, as one table and its figures."""
