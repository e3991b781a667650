"""What the models read: teacher forcing, word limits, and BERT's sentence pairs."""

import numpy as np

from ecpec_jax.batching.examples import Scores
from ecpec_jax.evaluation.calibration import Decision
from ecpec_jax.evaluation.decoding import decode
from tests.support.stages import first_step, open_step
from tests.support.tiny import conversation

TALK = conversation("c", "lost", "well", ("furious", "anger", 1, 3), "here", "today", ("delighted", "joy", 1, 5))


def tokens(step, example):
    return " ".join(map(step.feed.encoder.tokenizer.id_to_token, example.text.values))


def test_teacher_forcing_is_drawn_for_each_conversation_at_each_visit(encoder):
    step, _ = open_step("joint_ec", encoder, teacher_forcing=0.3)
    dataset, rng = step.dataset([TALK] * 400, [first_step([1] * 6, [1] * 6)] * 400), np.random.default_rng(0)
    gold = [[0, 1], [0, 0], [1, 1], [0, 0], [0, 1], [1, 0]]
    visits = np.array([[each.candidates.tolist() == gold for each in dataset.visit(rng)] for _ in range(2)])
    assert 0.25 < visits.mean() < 0.35 and 0.05 < visits.all(axis=0).mean() < 0.14
    assert all(each.candidates.all() for each in dataset.examples), "scoring sees only step 1's candidates"


def test_ecpec_reads_the_first_words_in_lower_case_without_punctuation(encoder):
    step, _ = open_step("joint_gcn", encoder, max_words=3)
    dataset = step.dataset([conversation("c", "Well, we LOST the bag!", "?!", "here")])
    text = dataset.examples[0].text
    np.testing.assert_array_equal(dataset.table[text.values], step.feed.vectors(["well", "we", "lost", "here"]))
    assert text.owner.tolist() == [1, 1, 1, 3]


def test_bert_window_reads_each_pair_in_reach_and_its_scores_go_back_to_that_pair(encoder):
    step, _ = open_step("bert_window", encoder, window=2)
    dataset, words = step.dataset([TALK]), [turn.text for turn in TALK.utterances]
    near = [(a, b) for i, a in enumerate(words) for j, b in enumerate(words) if abs(i - j) <= 2]
    assert [tokens(step, each) for each in dataset.examples] == [f"[CLS] {a} [SEP] {b} [SEP]" for a, b in near]
    assert {tuple(each.text.kind) for each in dataset.examples} == {(0, 0, 0, 1, 1)}
    (scores,) = dataset.merge([Scores(np.float32(each.emotion)) for each in dataset.examples])
    assert decode(TALK, scores, Decision(), ()).links == TALK.links - {(6, 1)}


def test_negative_sampling_takes_every_true_pair_and_as_many_others(encoder):
    step, _ = open_step("bert_pairs", encoder)
    dataset, rng = step.dataset([TALK]), np.random.default_rng(0)
    visits = [{tokens(step, each): int(each.emotion[0]) for each in dataset.visit(rng)} for _ in range(2)]
    assert [sorted(visit.values()) for visit in visits] == [[0] * 4 + [1] * 4] * 2
    assert visits[0] != visits[1]


def test_long_turns_share_berts_room(encoder):
    step, _ = open_step("bert_pairs", encoder, max_tokens=9)
    dataset = step.dataset([conversation("c", "we " * 30, "it")])
    assert [tokens(step, each) for each in dataset.examples[:3]] == [
        "[CLS] we we we [SEP] we we we [SEP]",
        "[CLS] we we we we we [SEP] it [SEP]",
        "[CLS] it [SEP] we we we we we [SEP]",
    ]


def test_the_unified_model_can_be_made_blind_to_speakers(encoder):
    step, _ = open_step("unified", encoder, tuned_layers=0, speakers=False)
    talks = [conversation("c", "we lost", "furious", speakers=names) for names in (["Ann", "Bob"], [None])]
    named, nameless = step.dataset(talks).examples
    np.testing.assert_array_equal(named.features, nameless.features)
    assert not named.speaker.any()
