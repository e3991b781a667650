"""Orbax checkpoints. No other module knows its API."""

from pathlib import Path
from types import TracebackType
from typing import Any

import jax
import orbax.checkpoint as ocp

from ecpec_jax.errors import EcpecError


class Checkpoints:
    """The latest arrays and progress of one stage. Saves go on in the background, and count only once whole."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        options = ocp.CheckpointManagerOptions(max_to_keep=1, cleanup_tmp_directories=True)
        self._manager = ocp.CheckpointManager(folder.resolve(), options=options)

    def __enter__(self) -> "Checkpoints":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._manager.close()

    def save(self, epoch: int, arrays: Any, progress: dict[str, Any]) -> None:
        items = ocp.args.Composite(arrays=ocp.args.StandardSave(arrays), progress=ocp.args.JsonSave(progress))
        self._manager.save(epoch, args=items, force=True)

    def restore(self, like: Any) -> tuple[Any, dict[str, Any]] | None:
        """The arrays, placed as those of `like` are, whatever devices saved them. None if nothing was saved."""
        epoch = self._manager.latest_step()
        if epoch is None:
            return None
        target = jax.tree.map(lambda leaf: jax.ShapeDtypeStruct(leaf.shape, leaf.dtype, sharding=leaf.sharding), like)
        items = ocp.args.Composite(arrays=ocp.args.StandardRestore(target), progress=ocp.args.JsonRestore())
        try:
            restored = self._manager.restore(epoch, args=items)
        except Exception as error:  # orbax and tensorstore raise many kinds
            raise EcpecError(f"{self._folder} is damaged: delete it to train this step from its start") from error
        return restored["arrays"], restored["progress"]
