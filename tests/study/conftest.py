"""Small studies with scripted systems, a scripted judge and scripted raters. No person took part."""

import json
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from rejoinder.conversation import Conversation, Turn
from rejoinder.judge import Verdict
from rejoinder.study import create_collection, create_labelling, create_ranking
from rejoinder.study.entries import System
from rejoinder.study.questionnaire import Questionnaire
from rejoinder.web.access import Access

FOODS = ["rice", "soup", "bread", "cheese", "plums", "figs", "tea", "cocoa", "beans", "leeks"]


class NumberJudge:
    """Gives the reply about table N the score N / 100."""

    def check_many(self, exchanges):
        scores = [int(exchange.reply.split()[-1].strip(".")) / 100 for exchange in exchanges]
        return [Verdict(score, score >= 0.5) for score in scores]


@pytest.fixture(scope="session")
def chats():
    def chat(number):
        food = FOODS[number % len(FOODS)]
        turns = (
            Turn("guest", f"Is there any {food} for table {number}?", "user"),
            Turn("waiter", f"Really, we have {food} for table {number}.", "assistant"),
        )
        return Conversation(f"c{number}", turns, "cafe.jsonl")

    return [chat(number) for number in range(500)]


@pytest.fixture
def logs(tmp_path, chats):
    path = tmp_path / "cafe.jsonl"
    path.write_text("".join(json.dumps(chat.to_record()) + "\n" for chat in chats[:30]))
    return path


@pytest.fixture
def opened():
    with ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def ranking(tmp_path, chats, opened):
    def make(systems=None, conversations=chats, name="rank.sqlite", **options):
        systems = systems or {"alpha": lambda history: "Good.", "beta": lambda history: "Bad."}
        options = {"sets": 1, "questions": 4, "raters": 2, "checks": 0} | options
        return opened(create_ranking(tmp_path / name, conversations, systems, **options))

    return make


@pytest.fixture
def labelling(tmp_path, chats, opened):
    def make(conversations=chats[:4], **options):
        options = {"judge": NumberJudge()} | options
        return opened(create_labelling(tmp_path / "label.sqlite", conversations, **options))

    return make


@pytest.fixture
def collection(tmp_path, opened):
    def make(**options):
        options = {"raters": 2, "dialogues": 1, "pause": 0} | options
        systems = [System(name="alpha"), System(name="beta")]
        return opened(create_collection(tmp_path / "collect.sqlite", systems, **options))

    return make


@pytest.fixture
def responders():
    return {"alpha": lambda history: "Tell me more.", "beta": lambda history: f"That makes {len(history)}!"}


@pytest.fixture(scope="session")
def best_first():
    """The places of the replies: the actual one, then "Good.", then the rest."""

    def order(replies):
        merit = [(not reply.startswith("Really, we"), reply != "Good.") for reply in replies]
        return sorted(range(len(replies)), key=merit.__getitem__)

    return order


@pytest.fixture(scope="session")
def answer_all():
    """Answer each of a link's questions with `choose(shown)`, unless that is None."""

    def answer(study, link, choose):
        questionnaire = Questionnaire(study, link)
        with study.adding() as entries:
            for number, question in enumerate(questionnaire.questions):
                if (choice := choose(questionnaire.show(number))) is not None:
                    entries.append(questionnaire.answer_from(question, choice, link.rater))

    return answer


@pytest.fixture
def served(live_server, responders):
    """Serve a study whose owner's key is "secret". Returns the server's URL and the raters' links."""
    from rejoinder.web.study_app import study_app

    def serve(study, systems=responders):
        url = live_server(study_app(study, Access(port=0, key="secret"), systems))
        return url, [f"{url}/r/{link.token}" for link in study.links()]

    return serve


@pytest.fixture
def upstream():
    """A scripted OpenAI-compatible server. `.seen` holds each request's key and body."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            server.seen.append((self.headers["authorization"], body))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": "From afar."}}]}).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.url = [], f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
