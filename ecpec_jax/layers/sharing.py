"""How the emotion and cause tasks of ECPEC's first step exchange features."""

from collections.abc import Sequence

import flax.linen as nn
import jax
import jax.numpy as jnp
import jraph
from jax import Array

from ecpec_jax.batching.batch import Turns
from ecpec_jax.layers.band import band_mask, columns
from ecpec_jax.layers.linear import Linear, TwoWaySoftmax


def bipartite_graph(nodes: Array, turns: Turns, reach: int) -> jraph.GraphsTuple:
    """One graph of `nodes` [2 * slots, size], emotions first. Each receives from the other kind within reach.

    An edge's feature is its weight in the receiver's mean; padding edges weigh nothing.
    """
    rows, width = turns.mask.shape
    slots = rows * width
    mask = band_mask(turns, reach)
    weights = (mask / jnp.maximum(mask.sum(-1, keepdims=True), 1)).reshape(-1, 1)
    senders = (jnp.arange(rows)[:, None, None] * width + columns(width, reach).clip(0, width - 1)).ravel()
    receivers = jnp.repeat(jnp.arange(slots), 2 * reach + 1)
    return jraph.GraphsTuple(
        nodes=nodes,
        edges=jnp.concatenate([weights, weights]),
        senders=jnp.concatenate([senders + slots, senders]),
        receivers=jnp.concatenate([receivers, receivers + slots]),
        globals=None,
        n_node=jnp.array([2 * slots]),
        n_edge=jnp.array([2 * len(senders)]),
    )


class RelationalConvolution(nn.Module):
    """One R-GCN layer with two relations, cause to emotion and emotion to cause, and a self weight."""

    size: int
    reach: int
    precision: str = "float32"

    @nn.compact
    def __call__(
        self, emotion: Array, cause: Array, turns: Turns, outputs: Sequence[TwoWaySoftmax]
    ) -> tuple[Array, Array]:
        """Both [rows, width, features] -> the logits [rows, width] that the two tasks' `outputs` give its result.

        Those layers are linear, so they are applied first and an edge carries one number in place of `size`.
        """

        def message(name: str, senders: Array, output: TwoWaySoftmax) -> Array:
            # A node's kind fixes the relation of every edge that it sends, so nodes are projected and not edges.
            return output(Linear(self.size, self.precision, use_bias=False, name=name)(senders), with_bias=False)

        messages = jnp.stack([message("from_emotion", emotion, outputs[1]), message("from_cause", cause, outputs[0])])
        convolve = jraph.GraphNetwork(
            update_edge_fn=lambda weights, sent, _received, _globals: weights * sent,
            update_node_fn=lambda _nodes, _sent, received, _globals: received,
        )
        graph = convolve(bipartite_graph(messages.reshape(-1, 1), turns, self.reach))
        received = jnp.reshape(graph.nodes, messages.shape)  # type: ignore[arg-type]
        own = Linear(self.size, self.precision, name="self")
        return outputs[0](own(emotion)) + received[0], outputs[1](own(cause)) + received[1]


class CrossAttention(nn.Module):
    """ECPEC's equation 2: each turn of one task attends to the other task's whole conversation."""

    @nn.compact
    def __call__(self, target: Array, source: Array, turns: Turns) -> Array:
        """Both [rows, width, size] -> [rows, width, 2 * size]."""
        logits = jnp.einsum("rid,rjd->rij", Linear(source.shape[-1], use_bias=False, name="bilinear")(target), source)
        together = turns.conversation[:, :, None] == turns.conversation[:, None, :]
        return jnp.concatenate([target, jax.nn.softmax(logits, where=together) @ source], axis=-1)
