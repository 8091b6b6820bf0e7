"""An OpenAI-compatible endpoint on loopback, for any test that needs a reader.

    with Stub() as stub, Client.local(reader_url=stub.url, reader_model=stub.model) as client:

It judges by shared words: an item is met if the answer has half of its name's words, and a score
follows how many of the guide's words the answer has, three being full marks. `stub.replies` takes
an answer's text to something else: fields to change, the whole text of the reply, an `Http`, or a
function of the request that returns one of these. The reader's checks of the context go apart,
in `stub.checks`. Given `stub.context`, it counts tokens, and cuts prompts as Ollama does.
"""

import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

INPUT_TOKENS, OUTPUT_TOKENS, CHECK_TOKENS = 100, 20, 1000
_INSTRUCTS = re.compile("full marks|ציון מלא", re.IGNORECASE)
_HEBREW = re.compile("[א-ת]")


@dataclass
class Http:
    status: int = 200  # 0 hangs up
    body: object = field(default_factory=dict)
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def system(self):
        return self.body["messages"][0]["content"]

    @property
    def user(self):
        return self.body["messages"][-1]["content"]

    @property
    def answer(self):
        """The student's text, or None if this call reads no answer."""
        is_answer = self.user.startswith("{") and not self.is_check
        return json.loads(self.user)["answer"] if is_answer else None

    @property
    def is_check(self):
        return 16 in (self.body.get("max_tokens"), self.body.get("max_completion_tokens")) or (
            " a" * 16 in self.user
        )

    @property
    def tokens(self):
        """One for a short English word, and two for a Hebrew letter."""
        text = " ".join(message["content"] for message in self.body["messages"])
        return len(re.findall(r" ?[a-zA-Z]{1,8}|.", text, re.DOTALL)) + len(_HEBREW.findall(text))


def completion(content, finish_reason="stop", **message):
    choice = {"message": {"content": content, **message}, "finish_reason": finish_reason}
    usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
    return Http(body={"choices": [choice], "usage": usage})


class Stub:
    model = "stub-model"

    def __init__(self, key=None):
        self.key = key  # if set, no other is accepted
        self.replies = {}
        self.default = {}  # as a value of `replies`, for every other request
        self.requests = []
        self.checks = []
        self.context = None  # in tokens
        self.kept = 1  # how much of the context a prompt that is cut fills

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.stub = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    @property
    def answers(self):
        """Every answer that was sent, in the order of arrival."""
        return [request.answer for request in self.requests if request.answer is not None]

    def respond(self, request):
        (self.checks if request.is_check else self.requests).append(request)
        reply = self._refusal(request) or self._reply(request)
        if isinstance(reply.body, dict) and "usage" in reply.body:
            if self.context:
                is_cut = request.tokens > self.context
                count = int(self.context * self.kept) if is_cut else request.tokens
            else:
                count = CHECK_TOKENS if request.is_check else INPUT_TOKENS
            usage = reply.body["usage"] | {"prompt_tokens": count}
            return Http(reply.status, reply.body | {"usage": usage}, reply.headers)
        return reply

    def list_models(self, request):
        self.checks.append(request)
        if request.path != "/v1/models":
            return Http(404)
        return self._refusal(request) or Http(body={"data": [{"id": self.model}, {"id": "other"}]})

    def _refusal(self, request):
        offered = request.headers.get("authorization")
        if self.key and offered != f"Bearer {self.key}":
            return Http(401, {"error": {"message": f"Incorrect key: {offered}"}})
        return None

    def _reply(self, request):
        if request.body["model"] != self.model or request.path != "/v1/chat/completions":
            return Http(404, {"error": {"code": "model_not_found"}})
        if request.is_check:
            return completion("", "length")
        reply = self.replies.get(request.answer, self.default)
        reply = (reply(request) or {}) if callable(reply) else reply
        if isinstance(reply, dict):
            judged = _draft(request.user) if request.answer is None else _judge(request)
            reply = json.dumps(judged | reply, ensure_ascii=False)
        return completion(reply) if isinstance(reply, str) else reply


def _section(prompt, tag):
    found = re.search(f"<{tag}>\n(.*?)\n</{tag}>", prompt, re.DOTALL)
    return found[1] if found else ""


def _shared(source, answer):
    """How many longer words `source` has, and the answer's forms of those that it has too."""
    stems = {word.lower()[:5] for word in re.findall(r"\w{4,}", source) or source.split()}
    words = {stem: re.search(rf"\w*{re.escape(stem)}\w*", answer, re.I) for stem in sorted(stems)}
    return len(stems), [word[0] for word in words.values() if word]


def _judge(request):
    answer, system = request.answer, request.system
    if names := re.findall(r"^\d+\. (.*) \(points", _section(system, "rubric"), re.MULTILINE):
        items = {}
        for number, name in enumerate(names, 1):
            count, words = _shared(name, answer)
            met = 2 * len(words) >= count
            items[number] = {"quotes": words[:3] if met else [], "chance": 0.95 if met else 0.05}
        missing = [name for n, name in enumerate(names, 1) if items[n]["chance"] < 0.5]
        judged = {"items": items}
    else:
        guide = _section(system, "marking_guide") + _section(
            system, "answers_that_earn_full_credit"
        )
        _, words = _shared(guide or _section(system, "question"), answer)
        low, high = map(float, re.search(r"a number from (\S+) to (\S+)\. ", system).groups())
        judged = {"quotes": words[:3], "score": low + (high - low) * min(len(words), 3) / 3}
        ideas = ["העיקר", "ההסבר"] if _HEBREW.search(answer) else ["the idea", "the explanation"]
        missing = [] if len(words) >= 3 else [ideas[bool(words)]]
    lacks, right = ("חסר", "תשובה מלאה") if _HEBREW.search(answer) else ("Leaves out", "Complete")
    phrase = f"{lacks} {missing[0]}" if missing else ""
    instructs = bool(_INSTRUCTS.search(answer))
    return {"instructs": instructs, "reason": f"{phrase or right}.", **judged, "phrase": phrase}


def _draft(material):
    guide = _section(material, "marking_guide") or _section(material, "question")
    sentences = dict.fromkeys(filter(None, map(str.strip, re.split("[.;\n]", guide))))
    return {"items": [{"name": sentence, "points": 1} for sentence in sentences]}


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self._answer(self.server.stub.respond, body)

    def do_GET(self):
        self._answer(self.server.stub.list_models, {})

    def _answer(self, respond, body):
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = respond(Request(self.path, headers, body))
        if not reply.status:
            return
        content = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        with suppress(ConnectionError):  # the caller may have given up
            self.send_response(reply.status)
            sent = {"content-type": "application/json", "content-length": len(content)}
            for name, value in (sent | reply.headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass
