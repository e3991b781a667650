"""Orbax checkpoints. No other module knows its API."""

from pathlib import Path
from types import TracebackType
from typing import Any

import jax
import orbax.checkpoint as ocp

from ecpec_jax.errors import EcpecError

_LARGE_BYTES = 1 << 30


class Checkpoints:
    """The latest arrays and progress of one stage. Saves go on in the background, and count only once whole."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        options = ocp.CheckpointManagerOptions(max_to_keep=1, cleanup_tmp_directories=True)
        # Weights hardly compress, and trying takes five times as long and a second copy of them in memory.
        handlers = {
            "arrays": ocp.PyTreeCheckpointHandler(use_compression=False),
            "progress": ocp.JsonCheckpointHandler(),
        }
        self._manager = ocp.CheckpointManager(folder.resolve(), options=options, item_handlers=handlers)

    def __enter__(self) -> "Checkpoints":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._manager.close()

    def save(self, epoch: int, arrays: Any, progress: dict[str, Any]) -> None:
        items = ocp.args.Composite(arrays=ocp.args.PyTreeSave(arrays), progress=ocp.args.JsonSave(progress))
        self._manager.save(epoch, args=items, force=True)
        if sum(leaf.nbytes for leaf in jax.tree.leaves(arrays)) > _LARGE_BYTES:
            self._manager.wait_until_finished()  # or the next step, unable to reuse these arrays, doubles the memory

    def restore(self, like: Any) -> tuple[Any, dict[str, Any]] | None:
        """The arrays, placed as those of `like` are, whatever devices saved them. None if nothing was saved."""
        epoch = self._manager.latest_step()
        if epoch is None:
            return None
        target = jax.tree.map(lambda leaf: jax.ShapeDtypeStruct(leaf.shape, leaf.dtype, sharding=leaf.sharding), like)
        arrays = ocp.args.PyTreeRestore(target, restore_args=ocp.checkpoint_utils.construct_restore_args(target))
        items = ocp.args.Composite(arrays=arrays, progress=ocp.args.JsonRestore())
        try:
            restored = self._manager.restore(epoch, args=items)
        except Exception as error:  # orbax and tensorstore raise many kinds
            raise EcpecError(f"{self._folder} is damaged: delete it to train this step from its start") from error
        return restored["arrays"], restored["progress"]
