"""The encoder against `transformers`, and its adapters against the same encoder with them folded in."""

import json
import shutil

import jax
import numpy as np
import pytest
import safetensors.numpy
from numpy.testing import assert_allclose

from ecpec_jax.batching.batch import collate, split_tokens
from ecpec_jax.batching.examples import Text, label_example
from ecpec_jax.batching.packing import lay_out
from ecpec_jax.errors import EcpecError
from ecpec_jax.layers import adapted
from ecpec_jax.layers.transformer import Architecture, Encoder, Layer, fold_adapters, new_adapters
from ecpec_jax.text.hub import Pretrained
from tests.support.stages import randomised
from tests.support.tiny import conversation, write_encoder


def packed(lengths, token_kinds=1):
    """Random sequences of ids, several to a row. Each is a conversation of one turn."""
    rng, examples = np.random.default_rng(0), []
    for length in lengths:
        kind = np.int32(np.arange(length) > length // 2) * (token_kinds - 1)
        text = Text(np.array([length]), rng.integers(4, 50, length, np.int32), np.ones(length, np.int32), kind)
        examples.append(label_example(conversation("", "turn"), ())._replace(text=text))
    return lay_out(examples, len(lengths), 16)


def use_old_names(path):
    weights = safetensors.numpy.load_file(path)
    renamed = {
        name.replace("LayerNorm.weight", "LayerNorm.gamma").replace("LayerNorm.bias", "LayerNorm.beta"): values
        for name, values in weights.items()
    }
    assert renamed.keys() != weights.keys()
    safetensors.numpy.save_file(renamed, path)


@pytest.mark.parametrize(
    ("model_class", "token_kinds", "epsilon", "old_names"),
    [("BertModel", 2, 1e-12, False), ("BertForMaskedLM", 2, 1e-12, True), ("RobertaForMaskedLM", 1, 1e-2, False)],
)
def test_packed_rows_equal_transformers(tmp_path, model_class, token_kinds, epsilon, old_names):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    build = getattr(transformers, model_class)
    sizes = {"vocab_size": 50, "hidden_size": 24, "intermediate_size": 40, "max_position_embeddings": 18}
    config = build.config_class(
        **sizes, num_hidden_layers=2, num_attention_heads=3, type_vocab_size=token_kinds, layer_norm_eps=epsilon
    )
    torch.manual_seed(0)
    theirs = build(config).eval().requires_grad_(False)
    for parameter in theirs.parameters():  # fresh biases are zero, and fresh kernels too small to show a mistake
        parameter += 0.3 * torch.randn_like(parameter)
    theirs.save_pretrained(tmp_path)
    if old_names:
        use_old_names(tmp_path / "model.safetensors")

    pretrained, layout = Pretrained(str(tmp_path)), packed([16, 9, 5, 2, 1, 7], token_kinds)
    ours = jax.jit(Encoder(Architecture(**pretrained.architecture)).apply)
    states = np.asarray(ours({"params": pretrained.weights()}, collate(layout, 0).tokens))
    assert len(states) == 3
    for example, found in zip(layout.examples, split_tokens(states, layout), strict=True):
        ids, kinds = (torch.tensor(each[None]).long() for each in (example.text.values, example.text.kind))
        assert_allclose(found, theirs.base_model(ids, token_type_ids=kinds).last_hidden_state[0].numpy(), atol=1e-4)
    encoder = Encoder(Architecture(**pretrained.architecture))
    picked = encoder.apply({"params": pretrained.weights()}, collate(layout, 0).tokens, pick=lambda each: each[:, ::5])
    assert_allclose(picked, states[:, ::5], atol=1e-4)


@pytest.mark.parametrize(
    ("key", "value"), [("model_type", "gpt2"), ("hidden_act", "relu"), ("position_embedding_type", "relative_key")]
)
def test_an_unsupported_architecture_is_refused(encoder, tmp_path, key, value):
    (tmp_path / "config.json").write_text(json.dumps({**Pretrained(str(encoder)).config, key: value}))
    with pytest.raises(EcpecError, match=f"{key} '{value}' is not supported"):
        Pretrained(str(tmp_path))


@pytest.mark.parametrize("file", ["config.json", "model.safetensors", "tokenizer.json"])
@pytest.mark.parametrize("damage", ["missing", "cut short"])
def test_a_damaged_encoder_folder_is_named(encoder, tmp_path, file, damage):
    path = shutil.copytree(encoder, tmp_path / "copy") / file
    path.unlink() if damage == "missing" else path.write_bytes(path.read_bytes()[:40])
    with pytest.raises(EcpecError, match=file):
        _ = Pretrained(str(path.parent)).fingerprint


def test_the_fingerprint_follows_the_weights_and_not_the_folder(encoder, tmp_path):
    folders = (encoder, write_encoder(tmp_path / "same"), write_encoder(tmp_path / "other", seed=1))
    original, same, other = (Pretrained(str(folder)).fingerprint for folder in folders)
    assert original == same != other


def test_folded_adapters_equal_unfolded_ones_and_fresh_ones_change_nothing(encoder):
    pretrained = Pretrained(str(encoder))
    layer, weights = jax.jit(Layer(Architecture(**pretrained.architecture)).apply), pretrained.layer(0)
    inputs = (randomised(np.empty((1, 6, 16))), np.array([[1, 1, 1, 2, 2, 0]]))
    fresh = jax.jit(new_adapters, static_argnums=2)(jax.random.key(0), weights, 2)
    trained, plain = randomised(fresh), layer({"params": weights}, *inputs)
    assert_allclose(layer({"params": weights, "adapters": fresh}, *inputs), plain, atol=1e-5)
    unfolded = layer({"params": weights, "adapters": trained}, *inputs)
    assert np.abs(unfolded - plain).max() > 0.1
    assert_allclose(layer({"params": fold_adapters(weights, trained, "float32")}, *inputs), unfolded, atol=1e-4)


def test_a_batch_taken_in_blocks_has_the_outputs_and_gradients_of_a_whole_one(encoder, monkeypatch):
    pretrained, layout = Pretrained(str(encoder)), packed([16, 15, 14, 9, 7, 5, 4])
    batch = collate(layout, 0, table=randomised(np.empty((50, 16))))
    weights = {f"layer_{number}": pretrained.layer(number) for number in range(2)}
    module = adapted.AdaptedLayers(Architecture(**pretrained.architecture), 2, 2, "float32", 0.0)
    params = randomised(jax.eval_shape(module.init, jax.random.key(0), weights, batch, None), scale=0.2)

    def traced(tokens_at_once):
        def with_gradients(params, batch):
            outputs, backward = jax.vjp(lambda p: module.apply(p, weights, batch, None), params)
            return outputs, backward(randomised(outputs))

        monkeypatch.setattr(adapted, "_TOKENS_AT_ONCE", tokens_at_once // jax.device_count())
        return jax.jit(with_gradients).trace(params, batch)

    whole, blocked = traced(10_000), traced(48)  # five rows in two blocks, so that one row is padding
    assert len(batch.tokens.owner) == 5 and "scan" in str(blocked.jaxpr) and "scan" not in str(whole.jaxpr)
    found, expected = (jax.tree.leaves(each.lower().compile()(params, batch)) for each in (blocked, whole))
    for mine, theirs in zip(found, expected, strict=True):
        assert_allclose(mine, theirs, atol=1e-4)
