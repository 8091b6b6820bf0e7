"""A stand-in for Canvas, with one quiz and one assignment. It follows instructure/canvas-lms:

quizzes/quiz_submission.rb and quiz_submission_service.rb for scores, fudge and versions;
lib/api/v1/submission.rb for the history; request_throttle.rb for the bucket; doc/api/oauth*.md.
Time is simulated: it passes in `sleep`, and as each request is served.
"""

import json
import re
from copy import deepcopy
from urllib.parse import parse_qsl, urlencode

from lms.stand_in import TOKEN, Reply, StandIn

CLIENT = {"client_id": "1700", "client_secret": "the-keys-secret"}
_FULL, _TOP, _DRAIN, _HELD = 600, 800, 10, 50
_COURSE = "/api/v1/courses/:course_id"


class Canvas(StandIn):
    def __init__(self):
        super().__init__()
        self.quiz = {"title": "Seasons", "quiz_type": "assignment", "assignment_id": 30}
        self.keeps = "keep_latest"
        shared = {"grading_type": "points", "post_manually": False, "anonymous_grading": False}
        essay = {"submission_types": ["online_text_entry"], "description": "<p>Why tides?</p>"}
        self.assignments = {
            30: {"id": 30, "name": "Seasons", "quiz_id": 20, **shared},
            31: {"id": 31, "name": "Tides", "points_possible": 10, **essay, **shared},
        }
        self.questions = {}  # by id: the type, wording and points
        self.versions = {}  # by user, the oldest first
        self.essays = {}  # by user
        self.tokens, self.scopes, self.allows_includes, self.may_grade = {TOKEN}, None, True, True
        self.token_seconds, self._comments = 3600, 0
        self.now, self.bucket, self.throttled = 0.0, 0.0, 0
        self.cost, self.latency = 0.1, 0.2  # of a request: Canvas's own seconds, and all of them

    @property
    def quiz_url(self):
        return f"{self.url}/courses/1/quizzes/20"

    @property
    def assignment_url(self):
        return f"{self.url}/courses/1/assignments/31"

    def sleep(self, seconds):
        self.now += seconds
        self.bucket = max(self.bucket - _DRAIN * seconds, 0)

    def ask(self, number, wording, points, kind="essay_question"):
        self.questions[number] = {"question_type": kind, "question_text": f"<p>{wording}</p>"}
        self.questions[number] |= {"id": number, "points_possible": points}

    def take(self, user, answers, points=None):
        """A further attempt. `points` are a group's, in place of each question's own."""
        own, data, asked = self.versions.setdefault(user, []), [], []
        for number, text in answers.items():
            question = self.questions[number] | ({"points_possible": points} if points else {})
            is_essay = question["question_type"] == "essay_question"
            earned = 0 if is_essay or text != "sun" else question["points_possible"]
            correct = "undefined" if is_essay else bool(earned)
            data.append({"question_id": number, "text": text, "points": earned, "correct": correct})
            asked.append(question)
        attempt = max((version["attempt"] for version in own), default=0) + 1
        own.append({"attempt": attempt, "data": data, "fudge": 0, "asked": asked})

    def regrade(self, user):
        self.versions[user].append(deepcopy(self.versions[user][-1]))

    def type_total(self, user, total):
        """In the gradebook, which makes up the difference with fudge points."""
        version = self.versions[user][-1]
        version["fudge"] += total - _score(version)

    def given(self, user, question, version=-1):
        return next(a for a in self.versions[user][version]["data"] if a["question_id"] == question)

    def kept(self, user):
        scores = [
            *{version["attempt"]: _score(version) for version in self.versions[user]}.values()
        ]
        return max(scores) if self.keeps == "keep_highest" else scores[-1]

    def hand_in(self, user, body, kind="online_text_entry"):
        own = self.essays.setdefault(user, {"attempt": 0, "score": None, "submission_comments": []})
        own |= {"attempt": own["attempt"] + 1, "body": body, "submission_type": kind}
        own["grade_matches_current_submission"] = own["score"] is None

    def comment(self, user, text, author=777):
        self._comments += 1
        said = {"id": self._comments, "author_id": author, "comment": text}
        self.essays[user]["submission_comments"].append(said)

    def answer(self, request):
        if "user-agent" not in request.headers:
            return Reply(b"Forbidden", 403)
        if request.path.startswith("/login/oauth2/"):
            return self._oauth(request)
        if request.headers.get("authorization", "").removeprefix("Bearer ") not in self.tokens:
            return Reply({"errors": []}, 401, {"WWW-Authenticate": 'Bearer realm="canvas-lms"'})
        if self.bucket + _HELD >= _FULL:
            self.throttled += 1
            reply = Reply(b"403 Forbidden (Rate Limit Exceeded)\n", 403)
        else:
            reply = self._route(request)
            self.bucket = min(self.bucket + self.cost, _TOP)
        reply.headers["X-Rate-Limit-Remaining"] = max(_FULL - self.bucket, 0)
        self.sleep(self.latency)
        return reply

    def _route(self, request):
        one = "/assignments/:assignment_id/submissions/:user_id"
        for method, path, serve in (
            ("GET", "/quizzes/:id", lambda _, n: n == 20 and Reply(self.quiz)),
            ("GET", "/quizzes/:quiz_id/questions", self._questions),
            ("PUT", "/quizzes/:quiz_id/submissions/:id", self._score_quiz),
            ("GET", "/assignments/:id", self._assignment),
            ("GET", "/assignments/:assignment_id/submissions", self._submissions),
            ("GET", one, lambda *named: Reply(self._submission(*named))),
            ("PUT", one, self._grade_essay),
            ("DELETE", f"{one}/comments/:id", self._delete_comment),
        ):
            found = re.fullmatch(re.sub(r":\w+", r"(\\d+)", _COURSE + path), request.path)
            if not found or method != request.method:
                continue
            if self.scopes is not None and f"url:{method}|{_COURSE}{path}" not in self.scopes:
                return Reply({"errors": [{"message": "Insufficient scopes"}]}, 401)
            if method != "GET" and not self.may_grade:
                return Reply({"errors": []}, 403)
            self.writes += [request] * (method != "GET")
            if reply := serve(request, *map(int, found.groups()[1:])):
                return reply
        return Reply({"errors": []}, 404)

    def _paged(self, request, items, show=lambda item: item):
        size = min(int(request.query.get("per_page", [10])[0]), 100)
        page = int(request.query.get("page", [1])[0])
        link = f"{self.url}{request.path}?{urlencode(request.query | {'page': page + 1}, True)}"
        more = {"Link": f'<{link}>; rel="next"'} if page * size < len(items) else {}
        return Reply([*map(show, items[(page - 1) * size : page * size])], headers=more)

    def _assignment(self, request, number):
        return number in self.assignments and Reply(self.assignments[number])

    def _questions(self, request, quiz):
        user = int(request.query["quiz_submission_id"][0]) - 9000
        attempt = int(request.query["quiz_submission_attempt"][0])
        asked = [v["asked"] for v in self.versions[user] if v["attempt"] == attempt][-1]
        return self._paged(request, asked)

    def _submissions(self, request, assignment):
        users = [*sorted({*self.versions, *self.essays}), 8999]  # who has handed in nothing
        return self._paged(request, users, lambda u: self._submission(request, assignment, u))

    def _submission(self, request, assignment, user):
        found = {"id": 5000 + user, "user_id": user, "attempt": None, "submission_comments": []}
        found["user"] = {"name": f"Pupil {user}", "login_id": f"p{user}"}
        found["submission_history"] = [{"id": 5000 + user, "attempt": None}]
        if assignment == 31:
            found |= deepcopy(self.essays.get(user, {}))
        elif user in self.versions:
            versions = [*enumerate(self.versions[user], 1)][::-1]
            found["submission_history"] = [self._version(user, *pair) for pair in versions]
            found |= {"score": self.kept(user), "attempt": versions[0][1]["attempt"]}
        included = set(request.query.get("include[]", []) if self.allows_includes else ())
        included -= {"user"} if self.assignments[assignment]["anonymous_grading"] else set()
        for name in {"user", "submission_history", "submission_comments"} - included:
            del found[name]
        return found

    def _version(self, user, number, version):
        if version.get("is_lost"):
            return None
        found = {"id": 9000 + user, "attempt": version["attempt"], "score": _score(version)}
        if not self.assignments[30]["anonymous_grading"]:
            found["preview_url"] = f"{self.url}/submissions/{user}?preview=1&version={number}"
        return found | {"submission_data": version["data"]}

    def _score_quiz(self, request, quiz, submission):
        [asked] = json.loads(request.body)["quiz_submissions"]
        if not (versions := self.versions.get(submission - 9000)):
            return None
        if not 0 < asked["attempt"] <= len(versions):
            return Reply({"message": "invalid attempt"}, 400)
        version = versions[asked["attempt"] - 1]
        version["fudge"] = asked.get("fudge_points", versions[-1]["fudge"])
        for given in version["data"]:
            new = asked["questions"].get(str(given["question_id"]), {})
            if new.get("comment") is not None:
                given["more_comments"] = new["comment"]
            if "score" in new:
                given["points"] = new["score"] if isinstance(new["score"], int | float) else 0
                given["correct"] = (
                    "defined" if given["correct"] == "undefined" else given["correct"]
                )
        return Reply({"quiz_submissions": [{"score": _score(version)}]})

    def _grade_essay(self, request, assignment, user):
        asked = json.loads(request.body)
        self.essays[user]["score"] = float(asked["submission"]["posted_grade"])
        self.essays[user]["grade_matches_current_submission"] = True
        if "comment" in asked:
            self.comment(user, asked["comment"]["text_comment"])
        return Reply({})

    def _delete_comment(self, request, assignment, user, number):
        thread = self.essays[user]["submission_comments"]
        thread[:] = [comment for comment in thread if comment["id"] != number]
        return Reply({})

    def _oauth(self, request):
        if request.path.endswith("/auth"):  # and she consents
            asked = {name: values[0] for name, values in request.query.items()}
            self.scopes, self._back = asked["scope"].split(), asked["redirect_uri"]
            back = urlencode({"code": "the-code", "state": asked["state"]})
            return Reply(b"", 302, {"Location": f"{self._back}?{back}"})
        form = dict(parse_qsl(request.body.decode()))
        is_first = form["grant_type"] == "authorization_code"
        proof = {"code": "the-code", "redirect_uri": self._back}
        proof = proof if is_first else {"refresh_token": "the-refresh-token"}
        if not (CLIENT | proof).items() <= form.items():
            return Reply({"error": "invalid_grant"}, 400)
        self.tokens = {token := f"issued-{len(self.requests)}"}
        found = {"access_token": token, "token_type": "Bearer", "expires_in": self.token_seconds}
        return Reply(found | ({"refresh_token": "the-refresh-token"} if is_first else {}))


def _score(version):
    return sum(given["points"] for given in version["data"]) + version["fudge"]
