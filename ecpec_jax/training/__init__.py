"""The one trainer, its checkpoints and studies."""
