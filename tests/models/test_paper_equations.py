"""Each published model, on one packed batch with random weights, against the plain statement of its equations."""

from typing import NamedTuple

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose

from ecpec_jax.evaluation.calibration import Decision
from ecpec_jax.evaluation.decoding import decode
from ecpec_jax.layers.band import fixed_embeddings
from ecpec_jax.training.update import fresh_params
from tests.support import equations as eq
from tests.support.stages import first_step, measure, open_step, randomised, roomy
from tests.support.tiny import random_conversation

_rng = np.random.default_rng(3)
CONVERSATIONS = [random_conversation(_rng, length) for length in (9, 4, 1, 6, 7)]  # two or three share each row
FIRST_STEP = [
    first_step(np.array(list(emotions), int), np.array(list(causes), int), seed)
    for seed, (emotions, causes) in enumerate(
        [("110110111", "111011011"), ("1101", "0111"), ("1", "1"), ("101001", "100000"), ("0111010", "1111101")]
    )
]


class Case(NamedTuple):
    """One conversation as the equations take it, with its gold labels and what the model made of it."""

    words: list
    emotions: list
    causes: list
    links: set
    first: object
    scores: object
    decoded: set


def says_yes_and_no(scores):
    """Random weights often give every turn the same verdict, which would leave decoding untested."""
    verdicts = [
        [getattr(each, task) for each in scores] for task in ("emotion", "cause") if scores[0].cause is not None
    ]
    if scores[0].pair is not None:
        verdicts.append([each.pair[each.considered] for each in scores])
    return all(len(set(np.concatenate(values) > 0.5)) == 2 for values in verdicts)


def run(encoder, name, **changes):
    """The stage, its weights in float64, the batch's loss, and a Case for each conversation."""
    step, _ = open_step(name, encoder, **changes)
    dataset = step.dataset(CONVERSATIONS, FIRST_STEP if step.stage.step == 2 else None)
    batch = step.batch(roomy(dataset.examples, dataset), dataset)
    shapes = fresh_params.eval_shape(step.stage, 0, {}, batch)
    for seed in range(200):
        params = randomised(shapes, seed)
        loss, scores = measure(step, params, step.stage.priors(dataset.examples), dataset, dataset.examples)
        if says_yes_and_no(scores):
            break
    else:
        pytest.fail("no weights gave the decoder a choice to make")
    cases = []
    for conversation, first, found in zip(CONVERSATIONS, FIRST_STEP, scores, strict=True):
        texts = [turn.text.split()[: step.stage.max_words] for turn in conversation.utterances]
        words = [np.float64(step.feed.vectors(text)) for text in texts] if dataset.table is not None else []
        links = {(i - 1, j - 1) for i, j in conversation.links}
        emotions = [turn.turn - 1 for turn in conversation.utterances if turn.emotion != "neutral"]
        whole = found if step.stage.step == 1 else found._replace(emotion=first.emotion, cause=first.cause)
        decoded = {(i - 1, j - 1) for i, j in decode(conversation, step.paired([whole])[0], Decision(), ()).links}
        cases.append(Case(words, emotions, sorted({j for _, j in links}), links, first, found, decoded))
    return step.stage, jax.tree.map(np.float64, params), loss, cases


def chosen(probabilities):
    return np.flatnonzero(probabilities > 0.5).tolist()


def assert_pairs(case, expected):
    """The model considers just the pairs of `expected`, with its probabilities, and extracts the likely ones."""
    pair = case.scores.pair
    slots = np.argwhere(case.scores.considered).tolist()
    found = {(i, i + slot - pair.shape[1] // 2): pair[i, slot] for i, slot in slots}
    assert found == pytest.approx({key: y[1] for key, y in expected.items()}, abs=1e-4)
    assert not pair[~case.scores.considered].any()
    assert case.decoded == {key for key, y in expected.items() if y[1] > 0.5}


def detection_losses(cases, distributions):
    """Checks the probabilities of emotions and causes, and gives the cross-entropy of each task."""
    emotion, cause = [], []
    for case, y in zip(cases, distributions, strict=True):
        assert_allclose(case.scores.emotion, y["emotion"][:, 1], atol=1e-5)
        assert_allclose(case.scores.cause, y["cause"][:, 1], atol=1e-5)
        emotion += [(each, i in case.emotions) for i, each in enumerate(y["emotion"])]
        cause += [(each, i in case.causes) for i, each in enumerate(y["cause"])]
    return eq.cross_entropy(emotion), eq.cross_entropy(cause)


def selected(case, pairs):
    """MTNECP's section 3.3.3."""
    return [(i, j) for i, j in pairs if i in case.emotions or j in case.causes]


MTNECP = {
    "whole": {},
    "without emotion": {"emotion_features": False},
    "without relation": {"lambda_relation": 0.0},
    "without filter, other weights": {
        "relation_filter": False,
        "lambda_emotion": 0.3,
        "lambda_cause": 2.0,
        "lambda_relation": 0.7,
        "l2": 0.01,
    },
    "without selection, other l_w": {"pair_selection": False, "emotion_radius": 1},
}


@pytest.mark.parametrize("changes", MTNECP.values(), ids=MTNECP)
def test_mtnecp(encoder, changes):
    stage, p, loss, cases = run(encoder, "mtnecp", **changes)
    distributions, relations = [], []
    for case in cases:
        p_e, p_c, p_r, features = eq.mtnecp(p, case.words, stage.emotion_radius if stage.emotion_features else None)
        distributions.append({"emotion": p_e, "cause": p_c})
        relations += [(p_r[key], key in case.links) for key in (selected(case, p_r) if stage.pair_selection else p_r)]
        assert_allclose(case.scores.features, features, atol=1e-5)
        candidates = {(i, j): p_r[i, j] for i in chosen(p_e[:, 1]) for j in chosen(p_c[:, 1])}  # section 3.4
        if stage.relation_filter and stage.lambda_relation:
            assert_pairs(case, candidates)
        else:
            assert case.decoded == set(candidates)
    emotion, cause = detection_losses(cases, distributions)
    assert loss == pytest.approx(  # equation 12
        stage.lambda_emotion * emotion
        + stage.lambda_cause * cause
        + stage.lambda_relation * eq.cross_entropy(relations)
        + stage.l2 * eq.squares(p["emotion_output"], p["cause_output"], p["relation_output"]),
        rel=1e-5,
    )


@pytest.mark.parametrize(
    ("name", "order"),
    [
        ("xia_indep", ("emotion", "cause", False)),
        ("inter_ec", ("emotion", "cause", True)),
        ("inter_ce", ("cause", "emotion", True)),
    ],
)
def test_xia_and_ding(encoder, name, order):
    _, p, loss, cases = run(encoder, name)
    distributions = [eq.xia_ding(p, case.words, *order) for case in cases]
    penalty = 1e-5 * eq.squares(p["emotion_output"], p["cause_output"])
    assert loss == pytest.approx(sum(detection_losses(cases, distributions)) + penalty, rel=1e-5)
    for case, y in zip(cases, distributions, strict=True):  # without the filter, all pairs of the two sets
        assert case.decoded == {(i, j) for i in chosen(y["emotion"][:, 1]) for j in chosen(y["cause"][:, 1])}


@pytest.mark.parametrize("name", ["filter", "mtnecp_filter", "mtnecp_filter_encoder"])
def test_pair_filters(encoder, name):
    stage, p, loss, cases = run(encoder, name)
    table, trained = 0.1 * fixed_embeddings(201, stage.distance_size), []
    for case in cases:
        if name == "filter":
            clauses = [eq.attentive_words(p["encoder"], words) for words in case.words]
        else:
            clauses = case.first.features if name == "mtnecp_filter" else eq.clause_encoder(p["encoder"], case.words)
        y = eq.pair_filter(p["output"], clauses, lambda distance: table[100 + distance])
        candidates = {(i, j): y[i, j] for i in chosen(case.first.emotion) for j in chosen(case.first.cause)}
        assert_pairs(case, candidates)
        trained += [(y[key], key in case.links) for key in (candidates if name == "filter" else selected(case, y))]
    assert loss == pytest.approx(eq.cross_entropy(trained) + 1e-5 * eq.squares(p["output"]), rel=1e-5)


@pytest.mark.parametrize(("name", "sharing"), [("joint_gcn", "gcn"), ("joint_xatt", "attention"), ("indep", None)])
def test_ecpec_step_1(encoder, name, sharing):
    stage, p, loss, cases = run(encoder, name)
    distributions = [eq.joint_detector(p, case.words, sharing, stage.graph_window) for case in cases]
    emotion, cause = detection_losses(cases, distributions)
    assert loss == pytest.approx(stage.lambda_emotion * emotion + (1 - stage.lambda_emotion) * cause, rel=1e-5)


def holds_a_cause(case, emotion, members):
    return any((emotion, j) in case.links for j in members)


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("joint_ec", {}),
        ("joint_ecw", {}),
        ("ec", {}),
        ("ecw", {}),
        ("joint_ecw", {"position": "distance", "chunk_size": 3}),
        ("joint_ecw", {"position": "conversation_rank"}),
        ("joint_ec", {"position": "distance", "chunk_size": 1}),
    ],
    ids=["joint_ec", "joint_ecw", "ec", "ecw", "distance, chunks of 3", "rank in the conversation", "chunks of 1"],
)
def test_ecpec_step_2(encoder, name, changes):
    stage, p, loss, cases = run(encoder, name, **changes)
    assert ("chunk_filter" in p, bool(stage.window)) == (name.startswith("joint"), name.endswith("w"))
    table = stage.position_scale * fixed_embeddings(512, stage.position_size)
    settings = (stage.chunk_size, stage.window, stage.position, table)
    pairs, chunks = [], []
    for case in cases:
        y, y_chunk = eq.joint_ec(p, case.words, chosen(case.first.emotion), chosen(case.first.cause), *settings)
        assert_pairs(case, y)
        pairs += [(each, key in case.links) for key, each in y.items()]
        chunks += [(each, holds_a_cause(case, *key)) for key, each in y_chunk.items()]
    expected = eq.cross_entropy(pairs, (1 / 0.7982, 1 / 0.2018))
    if stage.chunk_task:  # equation 7
        assert len({each.argmax() for each, _ in chunks}) == len({label for _, label in chunks}) == 2
        expected += eq.cross_entropy(chunks, (1 / 0.7571, 1 / 0.2429))
    assert loss == pytest.approx(expected, rel=1e-4)
