import functools
import hashlib
import http.server
import subprocess
import sys
import threading

import pytest

from ecpec_jax.data.checksums import CHECKSUMS
from ecpec_jax.data.corpora import FOLDS, hold_out, load_corpus, whole_corpus
from ecpec_jax.data.download import data_folder, fetch
from ecpec_jax.errors import EcpecError
from ecpec_jax.text.segment import words

NOUNS = {"neutral", "anger", "disgust", "fear", "happiness", "sadness", "surprise"}


def require(name):
    if not all((data_folder() / file).exists() for file in CHECKSUMS if file.startswith(name)):
        pytest.skip(f"{name} is not in ECPEC_DATA_DIR")
    return name


def counts(conversations):
    assert len({conversation.id for conversation in conversations}) == len(conversations)
    return len(conversations), sum(map(len, conversations)), sum(len(item.pairs) for item in conversations)


def turns(conversations):
    return [turn for conversation in conversations for turn in conversation.utterances]


def test_convecpe():
    splits = load_corpus(require("convecpe"))
    training = splits.train + splits.valid
    assert (len(splits.train), len(splits.valid)) == (96, 24)
    assert [counts(training), counts(splits.test)] == [(120, 5810, 7558), (31, 1623, 1915)]
    assert [sum(turn.turn in turn.causes for turn in turns(part)) for part in (training, splits.test)] == [2266, 518]
    assert sum(cause > turn.turn for turn in turns(training + splits.test) for cause in turn.causes) == 549


def test_ecf():
    splits = load_corpus(require("ecf"))
    parts = (splits.train, splits.valid, splits.test)
    assert list(map(counts, parts)) == [(1001, 9966, 7055), (112, 1087, 866), (261, 2566, 1873)]
    assert sum(turn.is_emotional and not turn.causes for turn in turns(whole_corpus("ecf"))) == 609


def test_reccon():
    splits = load_corpus(require("reccon"))
    parts = (splits.train, splits.valid, splits.test)
    assert list(map(counts, parts)) == [(834, 8206, 7029), (47, 493, 328), (225, 2405, 1767)]
    assert {turn.emotion for part in parts for turn in turns(part)} == NOUNS


def test_ecpe_zh():
    whole = whole_corpus(require("ecpe_zh"))
    assert counts(whole) == (1945, 28727, 2147)
    assert {turn.emotion for turn in turns(whole)} == NOUNS
    assert all(words(turn.text) == turn.text.lower().split() for turn in turns(whole))
    first, last = load_corpus("ecpe_zh", FOLDS[0]), load_corpus("ecpe_zh", FOLDS[-1])
    assert counts(first.train + first.valid + first.test) == (1946, 28740, 2148)
    assert not {item.id for item in first.test} & {item.id for item in last.test}
    assert len(first.checksums) == 10 and "Xia and Ding" in first.credit


def test_the_sample_needs_no_data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("ECPEC_DATA_DIR", str(tmp_path))
    splits = load_corpus("sample")
    assert splits.train and splits.valid and splits.test
    assert "model-labelled" in splits.credit


def test_unknown_corpus_or_fold():
    with pytest.raises(EcpecError, match="choose from ecpe_zh"):
        load_corpus("meld")
    with pytest.raises(EcpecError, match="folds 1 to 10"):
        load_corpus("ecpe_zh", fold=0)


def test_hold_out():
    train, valid = hold_out(range(50), seed=1)
    assert len(valid) == 5 and sorted(train + valid) == list(range(50))
    assert hold_out(range(50), seed=1)[1] == valid != hold_out(range(50), seed=2)[1]
    assert len(hold_out(range(2), seed=0)[1]) == 1
    with pytest.raises(EcpecError, match="at least two"):
        hold_out(range(1), seed=0)


def test_reading_imports_no_heavy_library():
    code = "import sys, ecpec_jax.data.corpora; assert not {'jax', 'numpy', 'openpyxl', 'pooch'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


SHA256 = hashlib.sha256(b"corpus").hexdigest()


@pytest.fixture
def url(tmp_path, monkeypatch):
    (tmp_path / "train.txt").write_bytes(b"corpus")
    monkeypatch.setenv("ECPEC_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}/train.txt"
        server.shutdown()


def test_a_file_is_downloaded_once(url, tmp_path):
    assert fetch("c/train.txt", url, SHA256).read_bytes() == b"corpus"
    (tmp_path / "train.txt").unlink()
    assert fetch("c/train.txt", url, SHA256) == tmp_path / "data" / "c" / "train.txt"


def test_a_wrong_download_is_not_kept(url, tmp_path):
    with pytest.raises(EcpecError, match="wrong SHA-256"):
        fetch("c/train.txt", url, "0" * 64)
    assert not list((tmp_path / "data" / "c").iterdir())


def test_a_changed_local_file_is_refused_and_left_alone(url):
    path = fetch("c/train.txt", url, SHA256)
    path.write_text("edited")
    with pytest.raises(EcpecError, match="not the published file"):
        fetch("c/train.txt", url, SHA256)
    assert path.read_text() == "edited"


def test_a_failed_download_gives_the_address_the_folder_and_the_sample(url, tmp_path):
    with pytest.raises(EcpecError) as error:
        fetch("c/train.txt", url + ".absent", SHA256)
    assert all(part in str(error.value) for part in (url, str(tmp_path / "data" / "c"), "sample"))
