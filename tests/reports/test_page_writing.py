import io
import os
import tracemalloc

import numpy as np
import pytest

from ecpec_jax.data.record import Conversation, Utterance
from ecpec_jax.errors import EcpecError
from ecpec_jax.reports.page import write_page


def test_the_page_streams_in_flat_memory():
    conversations = (Conversation(str(index), (Utterance(1, "x" * 10_000 + str(index)),)) for index in range(1000))
    with open(os.devnull, "w") as file:
        tracemalloc.start()
        write_page(conversations, file)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 1e6  # the text is 10 MB


def test_the_page_is_ascii_and_takes_numpy_scores():
    file = io.StringIO()
    turn = Utterance(1, "很高兴 \ud800", causes=(1,), cause_scores=(np.float32(0.7),))
    write_page([Conversation("c", (turn,))], file, threshold=np.float32(0.3))
    assert file.getvalue().isascii()


@pytest.mark.parametrize("threshold", [-0.1, 25, float("nan")])
def test_a_threshold_that_is_no_probability_is_refused(threshold):
    with pytest.raises(EcpecError, match="between 0 and 1"):
        write_page([], io.StringIO(), threshold=threshold)
