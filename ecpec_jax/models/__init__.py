"""One file a system: its modules, losses and scores."""
