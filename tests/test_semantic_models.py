import io
import json
import os
import socket
import threading

import numpy as np
import pytest

from dejatui.cli.arguments import parse, run_command
from dejatui.errors import DejatuiError, UsageError
from dejatui.index.library import Library, choice_path
from dejatui.semantic import endpoint, local
from dejatui.semantic.address import completed, is_loopback
from dejatui.semantic.choice import LOCAL_MODEL, Source, wanted_source
from dejatui.semantic.embedder import embed
from dejatui.semantic.filling import top_up
from tests.embedding import embedded, marked, openai_reply, page_of, serving, vector_of
from tests.history import claude, indexed
from tests.stores._protobuf import packed

REMOTE = "https://embeddings.invalid"


@pytest.fixture
def server():
    with serving() as server:
        yield server


@pytest.fixture
def sent(monkeypatch):
    """What endpoints would have been sent. No socket can be opened and no name looked up."""
    texts = []
    for name in ("socket", "getaddrinfo", "gethostbyname"):
        monkeypatch.setattr(socket, name, lambda *_, **__: pytest.fail("the network was touched"))
    monkeypatch.setattr(
        endpoint.Endpoint, "embed", lambda _, some, seconds: texts.extend(some) or list(map(vector_of, some))
    )
    return texts


@pytest.fixture
def run_embed(monkeypatch):
    """In this process, with `typed` as the answer on a terminal."""
    monkeypatch.setattr("dejatui.cli.embedding.updated_library", lambda **_: (indexed(), None))

    def run(*arguments, typed=None):
        keyboard = io.StringIO(typed)
        keyboard.isatty = lambda: typed is not None
        monkeypatch.setattr("sys.stdin", keyboard)
        run_command(parse(["embed", *arguments]))

    return run


def vectors_from(server, *texts, path="", seconds=30):
    return embed(Source("toy", completed(server.url + path)), texts, seconds)


@pytest.mark.parametrize(
    ("host", "expected"),
    [
        *((host, True) for host in ("localhost:1", "LOCALHOST", "127.0.0.1", "127.8.9.1:80", "[::1]:80")),
        *((host, False) for host in ("localhost.a.invalid", "127.0.0.1.invalid", "192.0.2.1", "0.0.0.0")),
        ("a.invalid/127.0.0.1", False),
        ("a.invalid#@localhost", False),
    ],
)
def test_loopback_is_told_by_spelling(sent, host, expected):
    assert is_loopback(completed(f"http://{host}")) == expected


@pytest.mark.parametrize(
    "url",
    ["localhost:1", "file:///x", "http://", "http://[::1", "http://a:b", "http://a b", "http://u:hunter2@a"],
)
def test_a_bad_address_is_refused_without_being_quoted(sent, url):
    with pytest.raises(UsageError) as refusal:
        completed(url)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("given", "used"),
    [
        ("", "/v1/embeddings"),
        ("/v1/", "/v1/embeddings"),
        ("/api/embed", "/api/embed"),
        ("/api/embeddings", "/api/embed"),
        ("/own/embeddings?version=2", "/own/embeddings?version=2"),
    ],
)
def test_a_base_address_is_completed(given, used):
    assert completed(REMOTE + given) == REMOTE + used


def test_both_shapes_of_reply_give_unit_vectors_in_order(server):
    expected = np.eye(2)
    assert vectors_from(server, "car", "dog")[:, :2] == pytest.approx(expected)
    server.reply = lambda texts: (200, {"embeddings": list(map(vector_of, texts))})
    assert vectors_from(server, "car", "dog", path="/api/embed")[:, :2] == pytest.approx(expected)


@pytest.mark.parametrize(
    "reply",
    [
        b"<html>",
        b"7",
        b'{"embeddings": [[NaN], [1]]}',
        {"data": [1]},
        {"error": "private words"},
        {"embeddings": [[1]]},
        {"embeddings": [[], []]},
        {"embeddings": [[1], [1, 2]]},
        {"embeddings": [["x"], [None]]},
    ],
)
def test_a_bad_reply_is_one_line_of_our_own(server, reply):
    server.reply = lambda _: (200, reply)
    with pytest.raises(
        DejatuiError, match=r"did not (answer with embeddings|give one vector for each text)\.$"
    ):
        vectors_from(server, "car", "dog")


def test_a_text_that_is_too_long_for_the_model_is_shortened(server):
    server.reply = lambda texts: (400, b"") if max(map(len, texts)) > 300 else openai_reply(texts)
    assert vectors_from(server, "car " * 170, "dog")[:, :2] == pytest.approx(np.eye(2), abs=0.001)


def test_a_loopback_endpoint_is_never_reached_through_a_proxy(server, monkeypatch):
    with serving() as proxy:
        for name in ("http_proxy", "all_proxy", "no_proxy"):
            for spelling in (name, name.upper()):
                monkeypatch.setenv(spelling, "" if name == "no_proxy" else proxy.url)
        vectors_from(server, "car")
    assert (server.texts, proxy.requests) == (["car"], [])


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_is_not_followed(server, status):
    with serving() as other:
        server.location, server.reply = other.url, lambda _: (status, b"")
        with pytest.raises(DejatuiError, match="Redirects are not followed"):
            vectors_from(server, "car")
    assert other.requests == []


def test_a_silent_endpoint_is_waited_for_once(server):
    released = threading.Event()
    server.reply = lambda texts: released.wait() and openai_reply(texts)
    for text in ("first", "second"):
        with pytest.raises(DejatuiError, match="did not answer within"):
            vectors_from(server, text, seconds=0.01)
    released.set()
    vectors_from(server, "patient")
    assert "second" not in server.texts


def test_only_the_key_meant_for_it_is_sent_and_none_is_stored(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-another")
    vectors_from(server, "car")
    assert "Authorization" not in server.requests[-1][1]
    monkeypatch.setenv("DEJA_EMBED_KEY", "for-this")
    claude("one", "sedan")
    with open(choice_path(embedded(server).folders)) as choice:
        assert "for-this" not in choice.read()
    assert server.requests[-1][1]["Authorization"] == "Bearer for-this"


def test_prefixes_are_remembered(server, monkeypatch):
    claude("one", "sedan")
    with monkeypatch.context() as patch:
        patch.setenv("DEJA_EMBED_QUERY_PREFIX", "query: ")
        patch.setenv("DEJA_EMBED_PASSAGE_PREFIX", "passage: ")
        embedded(server)
    page_of("automobile")
    assert server.texts == ["passage: sedan", "query: automobile"]


def test_the_least_cosine_follows_a_model_that_finds_everything_alike(server):
    server.reply = lambda texts: (200, {"embeddings": [[*vector_of(text), 6] for text in texts]})
    claude("garage", "sedan")
    claude("kennel", "hound")
    assert marked("automobile", embedded(server)) == ["?garage"]


def test_nothing_goes_to_another_machine_without_a_yes(sent, run_embed):
    claude("one", "sedan")
    with pytest.raises(UsageError, match="add --yes"):
        run_embed("--url", REMOTE)
    with pytest.raises(DejatuiError, match="Nothing was changed"):
        run_embed("--url", REMOTE, typed="\n")
    run_embed("--url", REMOTE, "--dry-run", "--yes")
    assert (sent, Library().semantic_is_on) == ([], False)


def test_a_server_is_confirmed_once_until_it_is_turned_off(sent, run_embed):
    claude("one", "sedan")
    run_embed("--url", REMOTE, typed="y\n")
    claude("two", "hound")
    top_up(indexed(), 1000)
    assert sent[-1] == "sedan"
    run_embed()
    assert sent[-1] == "hound"
    for other in ("https://other.invalid", REMOTE.replace("https", "http")):
        with pytest.raises(UsageError):
            run_embed("--url", other)
    run_embed("--off")
    with pytest.raises(UsageError):
        run_embed("--url", REMOTE)


def test_a_variable_cannot_send_queries_to_an_unconfirmed_server(sent, run_embed, monkeypatch):
    claude("one", "sedan")
    run_embed("--url", "http://localhost:1")
    monkeypatch.setenv("DEJA_EMBED_URL", REMOTE)
    assert "`dejatui embed` changes over" in page_of("automobile").notice
    assert sent[-1] == "sedan"
    monkeypatch.setenv("DEJA_EMBED_URL", "http://localhost:2")
    assert marked("automobile") == ["?one"]


def test_a_model_that_does_not_work_leaves_the_earlier_one_in_use(server, run_embed, tmp_path):
    claude("one", "sedan")
    embedded(server)
    with pytest.raises(DejatuiError, match=r"is not a folder with tokenizer\.json"):
        run_embed("--model", str(tmp_path))
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_text("junk")
    with pytest.raises(DejatuiError, match="does not run"):
        run_embed("--model", str(tmp_path))
    assert marked("automobile") == ["?one"]


def test_status_says_what_waits(server, run_embed, capsys):
    run_embed("--status")
    assert capsys.readouterr().out == "Search by meaning is off. `dejatui embed` turns it on.\n"
    claude("one", "sedan")
    embedded(server, model="toy")
    claude("two", "hound")
    run_embed("--status")
    assert capsys.readouterr().out.splitlines() == [
        f"Search by meaning is on, with toy at {server.url}.",
        "1 of 2 sessions embedded, 1 vector, 632 B",
    ]


def test_the_model_comes_from_arguments_then_variables_then_the_earlier_choice(monkeypatch):
    served = Source("toy", f"{REMOTE}/v1/embeddings")
    assert wanted_source(None, None, None) == wanted_source(None, LOCAL_MODEL, served) == Source(LOCAL_MODEL)
    assert wanted_source(None, None, served) == served
    assert wanted_source(None, "./model", served) == Source(os.path.abspath("model"))
    monkeypatch.setenv("DEJA_EMBED_MODEL", "named")
    assert wanted_source(None, None, served) == served._replace(model="named")
    assert wanted_source(None, "given", served) == served._replace(model="given")
    monkeypatch.setenv("DEJA_EMBED_URL", REMOTE)
    assert wanted_source(None, None, None) == served._replace(model="named")
    assert wanted_source(None, ".", served) == Source(os.getcwd())


def test_a_servers_model_without_a_server_is_not_looked_for_on_the_hub(sent, run_embed):
    with pytest.raises(DejatuiError, match="give the server's address"):
        run_embed("--model", "nomic-embed-text")


@pytest.fixture
def toy_model(tmp_path):
    """An ONNX model that looks each word up in a table."""
    words = ["[UNK]", "[CLS]", "[SEP]", "automobile", "sedan", "hound", "repair"]
    table = np.zeros((len(words), 3), np.float32)
    table[3:] = [[1, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]
    graph = {
        1: {1: ["table", "input_ids"], 2: "tokens", 4: "Gather"},
        2: "toy",
        5: {1: list(table.shape), 2: 1, 8: "table", 9: table.tobytes()},
        11: {1: "input_ids", 2: {1: {1: 7}}},
        12: {1: "tokens", 2: {1: {1: 1}}},
    }
    (tmp_path / "model.onnx").write_bytes(packed({1: 8, 7: graph, 8: {2: 13}}))
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "model": {"type": "WordLevel", "unk_token": "[UNK]", "vocab": {w: n for n, w in enumerate(words)}},
    }
    (tmp_path / "tokenizer.json").write_text(json.dumps(tokenizer))
    return str(tmp_path)


def test_a_model_in_a_folder_needs_no_network_and_reports_to_nobody(sent, run_embed, toy_model, home):
    claude("garage", "repair the sedan")
    claude("kennel", "repair the hound", day=1)
    run_embed("--model", toy_model)
    assert marked("automobile") == ["?garage"]
    assert marked("repair automobile") == ["~garage", "~kennel"]
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
    assert os.listdir(home) == [".claude"]


def test_word_by_word_a_passage_loses_nothing_by_its_other_words(toy_model):
    words = [("the", 0), ("automobile", 3), ("repair", 1)]
    fits = local.local_model(toy_model).fits(words, ["hound hound sedan repair", "sedan", "repair", "hound"])
    assert fits == pytest.approx([1, 0.75, 0.25, 0])


def test_without_the_extra_the_message_names_both_ways_on(sent, run_embed, monkeypatch):
    monkeypatch.setattr(local, "find_spec", lambda _: None)
    with pytest.raises(DejatuiError, match=r"`semantic` extra.*DEJA_EMBED_URL"):
        run_embed()
