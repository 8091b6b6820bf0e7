"""A stand-in for Moodle 4.3, with one quiz and one assignment.

It follows webservice/rest/locallib.php, mod/assign/externallib.php and locallib.php, and the
plug-in in deploy/moodle. test_real_moodle.py runs the real ones.
"""

import html
import re
from urllib.parse import parse_qsl

from lms.stand_in import TOKEN, Reply, StandIn

_PAGE = 2


class _Failure(Exception):
    pass


class Moodle(StandIn):
    def __init__(self):
        super().__init__()
        self.has_rest = self.has_plugin = self.may_grade = self.shows_gradebook = True
        self.attempts, self.id_number = [], ""  # Moodle lets students share one
        self.assignment = {"id": 7, "name": "Tides", "intro": "<p>Why tides?</p>", "grade": 10}
        self.assignment |= dict.fromkeys(
            ("teamsubmission", "markingworkflow", "blindmarking", "revealidentities"), 0
        )
        self.assignment["configs"] = [
            {"plugin": plugin, "subtype": kind, "name": "enabled", "value": "1"}
            for plugin, kind in (("onlinetext", "assignsubmission"), ("comments", "assignfeedback"))
        ]
        self.essays, self.grades, self.states = {}, {}, {}  # by user
        self.graded = {}  # by user, the attempt that the grade is of, unless it is the first
        self.method = None  # of advanced grading
        self.fixed = set()  # the users whose grade is overridden or locked
        self.group = None  # with separate groups, the users in hers

    @property
    def quiz_url(self):
        return f"{self.url}/moodle/mod/quiz/view.php?id=3"

    @property
    def assignment_url(self):
        return f"{self.url}/moodle/mod/assign/view.php?id=4"

    def take(self, user, *answers):
        """Each is a question's id and a text, or those and fields to change."""
        given = [
            {"slot": slot, "number": str(slot), "questionid": question, "isessay": True}
            | {"wording": f"<p>Wording {question}</p>", "wordingformat": 1, "maxmark": 5.0}
            | {"text": text, "format": 1, "hasfiles": False, "sequence": 3}
            | {"mark": None, "comment": "", "commentformat": 0}
            | dict(*more)
            for slot, (question, text, *more) in enumerate(answers, 1)
        ]
        self.attempts.append({"id": len(self.attempts) + 1, "user": user, "answers": given})

    def given(self, user, slot=1):
        return self._latest()[user]["answers"][slot - 1]

    def mark(self, user, mark, comment="", slot=1):
        given = self.given(user, slot)
        given |= {"mark": mark, "comment": comment, "commentformat": 1}
        given["sequence"] += 1

    def hand_in(self, user, text, attempt=0, status="submitted"):
        self.essays[user] = {"userid": user, "attemptnumber": attempt, "status": status}
        self.essays[user]["plugins"] = [_plugin("onlinetext", text)]

    def answer(self, request):
        if request.path != "/moodle/webservice/rest/server.php":
            return Reply(b"<html>Not found</html>", 404)
        if not self.has_rest:
            return Reply(b"", 403)
        form = _nested(request.body.decode())
        function = form.pop("wsfunction")
        try:
            if form.pop("wstoken") != TOKEN:
                raise _Failure("invalidtoken")
            if function.startswith("quiz_eshkol") and not self.has_plugin:
                raise _Failure("invalidrecord")
            self.writes += [request] * ("save" in function)
            own = {name: value for name, value in form.items() if not name.startswith("moodlews")}
            return Reply(getattr(self, f"_{function}")(**own))
        except _Failure as failure:
            said = {"errorcode": str(failure), "message": f"About {request.body.decode()}"}
            return Reply({"exception": "moodle_exception", **said})

    def _sees(self, user):
        return self.group is None or user in self.group

    def _latest(self):
        return {attempt["user"]: attempt for attempt in self.attempts}

    def _quiz_eshkol_read(self, cmid, after=0, attemptid=0):
        if not self.may_grade:
            raise _Failure("nopermissions")
        latest = self._latest()
        rows = sorted((a for a in latest.values() if a["id"] > int(after)), key=lambda a: a["id"])
        rows = [latest[self.attempts[int(attemptid) - 1]["user"]]] if attemptid else rows[:_PAGE]
        found = []
        for row in (row for row in rows if self._sees(row["user"])):
            marks, user = [given["mark"] for given in row["answers"]], row["user"]
            total = None if None in marks else sum(marks)
            who = {"student": f"h{user}", "name": f"Pupil {user}", "email": ""}
            who["idnumber"] = self.id_number
            grade = {"total": total, "kept": total, "isfixed": user in self.fixed}
            found.append(row | who | grade | {"showsmarks": True, "showscomments": True})
        following = rows[-1]["id"] if len(rows) == _PAGE else 0
        return {"name": "Seasons", "next": following, "students": len(latest), "attempts": found}

    def _quiz_eshkol_save(self, cmid, attemptid, marks):
        user = self.attempts[int(attemptid) - 1]["user"]
        if self._latest()[user]["id"] != int(attemptid):
            return {"status": "newer"}
        pairs = [(mark, self.given(user, int(mark["slot"]))) for mark in marks.values()]
        if any(int(mark["sequence"]) != given["sequence"] for mark, given in pairs):
            return {"status": "changed"}
        if not all(0 <= float(mark["mark"]) <= given["maxmark"] for mark, given in pairs):
            return {"status": "range"}
        for mark, given in pairs:
            lines = (f"<div>{html.escape(s)}</div>" for s in mark.get("comment", "").splitlines())
            comment = "".join(lines) if "comment" in mark else given["comment"]
            self.mark(user, float(mark["mark"]), comment, given["slot"])
        return {"status": "saved"}

    def _core_course_get_course_module(self, cmid):
        return {"cm": {"course": 2, "instance": 7, "modname": "assign"}}

    def _mod_assign_get_assignments(self, **_):
        return {"courses": [{"assignments": [self.assignment]}]}

    def _core_grading_get_definitions(self, **_):
        return {"areas": [{"activemethod": self.method}]}

    def _core_group_get_activity_allowed_groups(self, cmid):
        return {"groups": [{"id": 11}]}

    def _mod_assign_list_participants(self, groupid, **_):
        users = self.essays if self.group is None else self.group if groupid == "11" else ()
        return [{"id": user, "fullname": f"Pupil {user}"} for user in users]

    def _listing(self, **found):
        denied = {"assignments": [], "warnings": [{"warningcode": "1"}]}
        return {"assignments": [found], "warnings": []} if self.may_grade else denied

    def _state(self, user):
        return {"gradingstatus": self.states.get(user, "notmarked")}

    def _mod_assign_get_submissions(self, status, **_):  # whatever the groups
        handed = [e | self._state(u) for u, e in self.essays.items() if e["status"] == status]
        return self._listing(submissions=handed)

    def _mod_assign_get_grades(self, **_):
        grades = [{"userid": u, "grade": f"{g:.5f}"} for u, (g, _) in self.grades.items()]
        grades = [one | {"attemptnumber": self.graded.get(one["userid"], 0)} for one in grades]
        return self._listing(grades=grades)

    def _mod_assign_get_submission_status(self, assignid, userid):
        if (user := int(userid)) not in self.essays:
            raise _Failure("nopermission")
        found = {"lastattempt": {"submission": self.essays[user], **self._state(user)}}
        is_withheld = self.assignment["markingworkflow"] and self.states.get(user) != "released"
        is_latest = self.graded.get(user, 0) == self.essays[user]["attemptnumber"]
        if user in self.grades and is_latest and not is_withheld:
            found["feedback"] = {"plugins": [_plugin("comments", self.grades[user][1])]}
        return found

    def _gradereport_user_get_grade_items(self, courseid, userid):
        if not self.shows_gradebook:
            raise _Failure("nopermissiontoviewgrades")
        item = {"cmid": 4, "gradeisoverridden": int(userid) in self.fixed}
        return {"usergrades": [{"gradeitems": [{"cmid": None}, item]}]}

    def _mod_assign_save_grades(self, grades, **_):
        for one in grades.values():  # whoever the user is
            if "plugindata" not in one:
                raise _Failure("dmlwriteexception")
            user, grade = int(one["userid"]), float(one["grade"])
            if user in self.fixed or not -1 <= grade <= self.assignment["grade"]:
                grade = self.grades.get(user, [-1])[0]
            self.grades[user] = grade, one["plugindata"]["assignfeedbackcomments_editor"]["text"]
            self.states[user], self.graded[user] = one["workflowstate"], int(one["attemptnumber"])


def _plugin(kind, text):
    return {"type": kind, "editorfields": [{"text": text, "format": 1}], "fileareas": []}


def _nested(body):
    found = {}
    for name, value in parse_qsl(body, keep_blank_values=True):
        *path, last = re.findall(r"\w+", name)
        place = found
        for key in path:
            place = place.setdefault(key, {})
        place[last] = value
    return found
