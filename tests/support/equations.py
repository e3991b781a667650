"""The papers' equations in float64 NumPy, for one conversation at a time: no packing, bands or masks.

A conversation is a list of [words, size] arrays. `p` is the parameter tree of the part at hand. Turns count from 0.
"""

import numpy as np


def join(*parts):
    return np.concatenate([np.atleast_1d(part) for part in parts])


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x):
    weights = np.exp(x - np.max(x))
    return weights / weights.sum()


def dense(p, x):
    return x @ p["kernel"] + p.get("bias", 0)


def stacked(p, *names):
    """The one layer over concatenated inputs, whose rows the models keep in named parts."""
    return {"kernel": np.vstack([p[name]["kernel"] for name in names]), "bias": p[names[0]]["bias"]}


def cross_entropy(cases, weights=(1, 1)):
    """The weighted mean over (distribution, class) cases."""
    total = sum(-weights[int(label)] * np.log(distribution[int(label)]) for distribution, label in cases)
    return total / sum(weights[int(label)] for _, label in cases)


def squares(*trees):
    return sum(squares(*tree.values()) if isinstance(tree, dict) else (tree**2).sum() for tree in trees)


def lstm(p, inputs):
    h = c = np.zeros(len(p["state_kernel"]))
    states = []
    for x in inputs:
        i, f, g, o = np.split(x @ p["input_kernel"] + h @ p["state_kernel"] + p["bias"], 4)
        c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
        h = sigmoid(o) * np.tanh(c)
        states.append(h)
    return np.array(states)


def bilstm(p, inputs, backward_inputs=None):
    backward = inputs if backward_inputs is None else backward_inputs
    return np.hstack([lstm(p["forward"], inputs), lstm(p["backward"], backward[::-1])[::-1]])


# Wu et al. (MTNECP), and Xia and Ding


def attentive_words(p, words):
    """Equations 1 and 2."""
    states = bilstm(p["lstm"], words)
    return softmax(np.array([np.tanh(dense(p["key"], h)) @ p["query"]["kernel"][:, 0] for h in states])) @ states


def clause_encoder(p, clauses, extra=None):
    """Section 3.2."""
    inner = [attentive_words(p["words"], words) for words in clauses]
    return bilstm(p["clauses"], inner if extra is None else [join(h, f) for h, f in zip(inner, extra, strict=True)])


def mtnecp(p, clauses, l_w):
    """Equations 3 to 9: distributions of emotion, cause and relation, and [r_e; r_c; r_r]. No `l_w`: w/o Emotion."""
    turns = range(len(clauses))
    r_e, r_r = clause_encoder(p["emotion_encoder"], clauses), clause_encoder(p["relation_encoder"], clauses)
    p_e = [softmax(dense(p["emotion_output"], join(r_e[i], r_r[i]))) for i in turns]
    f_e = l_w and [[p_e[j][1] if j in turns else 0 for j in range(i - l_w, i + l_w + 1)] for i in turns]
    r_c = clause_encoder(p["cause_encoder"], clauses, f_e)
    p_c = [softmax(dense(p["cause_output"], join(r_c[i], r_r[i]))) for i in turns]
    relation = stacked(p["relation_output"], "emotion", "cause")
    p_r = {(i, j): softmax(dense(relation, join(r_r[i], r_r[j]))) for i in turns for j in turns}
    return np.array(p_e), np.array(p_c), p_r, np.hstack([r_e, r_c, r_r])


def xia_ding(p, clauses, first, second, interactive):
    """Each task's distributions, by name. In Inter-EC and Inter-CE the second task reads the first one's."""

    def task(name, extra):
        states = clause_encoder(p[f"{name}_encoder"], clauses, extra)
        return np.array([softmax(dense(p[f"{name}_output"], r)) for r in states])

    earlier = task(first, None)
    return {first: earlier, second: task(second, earlier if interactive else None)}


def pair_filter(p, r, distance_vector):
    """Equations 10 and 11, for every pair of the clause vectors `r`."""
    layer, turns = stacked(p, "emotion", "cause", "distance"), range(len(r))
    return {(i, j): softmax(dense(layer, join(r[i], r[j], distance_vector(j - i)))) for i in turns for j in turns}


# Li et al. (ECPEC)


def joint_detector(p, utterances, sharing, graph_window):
    """Section 4.1: each task's distributions, by name."""
    u, turns = [], range(len(utterances))
    for words in utterances:
        forward, backward = np.hsplit(bilstm(p["words_1"], bilstm(p["words_0"], words)), 2)
        u.append(join(forward[-1], backward[0]))

    def composed(task, step):
        neighbours = [u[i + step] if i + step in turns else u[i] for i in turns]
        return [np.maximum(dense(p[f"{task}_composition"], join(neighbours[i], u[i])), 0) for i in turns]

    s = {task: bilstm(p[f"{task}_lstm"], composed(task, -1), composed(task, 1)) for task in ("emotion", "cause")}

    def shared(task, other, i):
        if sharing == "attention":  # equation 2
            alpha = softmax(np.array([s[task][i] @ p[f"{task}_attention"]["bilinear"]["kernel"] @ x for x in s[other]]))
            return join(s[task][i], alpha @ s[other])
        if sharing == "gcn":
            messages = [dense(p["gcn"][f"from_{other}"], s[other][j]) for j in turns if abs(i - j) <= graph_window]
            return dense(p["gcn"]["self"], s[task][i]) + np.mean(messages, axis=0)
        return s[task][i]

    return {
        task: np.array([softmax(dense(p[f"{task}_output"], shared(task, other, i))) for i in turns])
        for task, other in (("emotion", "cause"), ("cause", "emotion"))
    }


def match_filter(p, emotion, others, positions, hints):
    """Equations 5 and 6 for one emotion's candidates, across which the hidden layer is normalised."""
    inputs = [
        join(emotion, other, emotion * other, np.linalg.norm(emotion - other), hint, position)
        for other, position, hint in zip(others, positions, hints, strict=True)
    ]
    hidden = dense(stacked(p, "emotion", "match", "position"), np.array(inputs))
    if len(hidden) > 1:
        hidden = (hidden - hidden.mean(axis=0)) / np.sqrt(hidden.var(axis=0) + 1e-5)
    return [softmax(dense(p["output"], g)) for g in np.where(hidden > 0, hidden, 0.01 * hidden)]


def chunks_in_reach(causes, emotion, size, window):
    """(number, members, members within the window) of each run of `size` candidate causes that the window meets."""
    runs = [causes[start : start + size] for start in range(0, len(causes), size)]
    found = [(n, run, [j for j in run if not window or abs(emotion - j) <= window]) for n, run in enumerate(runs)]
    return [each for each in found if each[2]]


def joint_ec(p, utterances, emotions, causes, size, window, position, table):
    """Section 4.2: distributions by (emotion, cause), and by (emotion, a chunk's members within the window)."""
    u = np.array([attentive_words(p["words"], words) for words in utterances])
    pairs, chunk_pairs = {}, {}
    for i in emotions:
        chunks = chunks_in_reach(causes, i, size, window)
        near = [j for _, _, members in chunks for j in members]
        if not near:
            continue
        hints = [[]] * len(near)
        if "chunk_filter" in p:
            vectors = [softmax(u[run] @ u[i]) @ u[run] for _, run, _ in chunks]
            positions = [
                table[{"rank": rank, "conversation_rank": n, "distance": members[0] - i}[position]]
                for rank, (n, _, members) in enumerate(chunks)
            ]
            verdicts = match_filter(p["chunk_filter"], u[i], vectors, positions, [[]] * len(chunks))
            own = {(i, tuple(members)): y for (_, _, members), y in zip(chunks, verdicts, strict=True)}
            hints = [y.argmax() for (_, members), y in own.items() for _ in members]
            chunk_pairs |= own
        positions = [
            table[{"rank": near.index(j), "conversation_rank": causes.index(j), "distance": j - i}[position]]
            for j in near
        ]
        verdicts = match_filter(p["pair_filter"], u[i], u[near], positions, hints)
        pairs |= {(i, j): y for j, y in zip(near, verdicts, strict=True)}
    return pairs, chunk_pairs
