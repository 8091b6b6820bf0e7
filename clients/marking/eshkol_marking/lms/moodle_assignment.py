"""Moodle's assignments with online text, through its own functions."""

import html
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from types import NoneType

from eshkol_marking.files.cells import digest, parse_number
from eshkol_marking.lms import moodle_replies as replies
from eshkol_marking.lms.activity import Answer, Attempt, Mark, Progress, Question
from eshkol_marking.lms.address import Address
from eshkol_marking.lms.line import Line
from eshkol_marking.lms.moodle_calls import HTML, as_text, call
from eshkol_marking.wording import Notice, Refusal

_Grades = dict[tuple[int, int], float | None]  # by user and attempt


class Assignment:
    def __init__(self, line: Line, address: Address) -> None:
        self._line, self.address = line, address
        self.notices: list[Notice] = []
        module = call(line, "core_course_get_course_module", replies.Module, cmid=address.id).cm
        wanted = {"courseids": [module.course], "includenotenrolledcourses": 1}
        courses = call(line, "mod_assign_get_assignments", replies.Courses, **wanted).courses
        found = [one for c in courses for one in c.assignments if one.id == module.instance]
        if module.modname != "assign" or not found:
            raise Refusal("lms_not_found", site=line.site)
        self._course, self._own, self.title = module.course, found[0], found[0].name
        self._check()
        wording = as_text(self._own.intro, self._own.introformat)[0] or self.title
        self._question = Question("1", wording, self._own.grade)

    def read(self, progress: Progress, *, with_questions: bool) -> list[Attempt]:
        listed = self._listing("mod_assign_get_submissions", status="submitted").assignments
        handed = [submission for one in listed for submission in one.submissions]
        people, grades = self._participants(), self._grades()
        own = [submission for submission in handed if submission.userid in people]
        others = len(handed) - len(own)
        self.notices = [Notice("lms_other_groups", count=others)] if others else []
        found = []
        for done, submission in enumerate(own, 1):
            user = submission.userid
            is_graded = (user, submission.attemptnumber) in grades
            status = self._status(user) if is_graded else replies.Status()
            attempt = self._attempt(submission, grades, status)
            person = people[user]
            named = {"name": person.fullname, "email": person.email, "id_number": person.idnumber}
            found.append(replace(attempt, identity={k: text for k, text in named.items() if text}))
            progress(done, len(own))
        return found

    def read_again(self, student: str, attempt: str) -> Attempt | None:
        try:
            status = self._status(int(student))
        except Refusal as refusal:
            if refusal.code in ("lms_moodle_forbids", "lms_moodle_error", "lms_not_found"):
                return None  # no longer in the course
            raise
        if not (submission := status.lastattempt.submission):
            return None
        submission.gradingstatus = status.lastattempt.gradingstatus
        found = self._attempt(submission, self._grades(), status)
        return found if submission.status == "submitted" else replace(found, id="reopened")

    def write(self, attempt: Attempt, marks: Sequence[Mark], fudge: float) -> str:
        [mark] = marks
        if self._is_fixed(attempt.student):  # Moodle would drop the grade, and keep the comment
            return "locked"
        # A comment must always be sent, and a state of the workflow replaces the present one.
        comment = attempt.answers[mark.question].for_writing
        if mark.feedback is not None:
            comment = {"text": _as_html(mark.feedback), "format": HTML}
        grade = {**attempt.for_writing, "userid": attempt.student, "grade": mark.score}
        grade |= {"addattempt": 0, "plugindata": {"assignfeedbackcomments_editor": comment}}
        which = {"assignmentid": self._own.id, "applytoall": 0}
        try:
            call(self._line, "mod_assign_save_grades", NoneType, **which, grades=[grade])
        except Refusal as refusal:
            if refusal.code != "lms_moodle_error":
                raise
            return "refused"
        return ""

    def _check(self) -> None:
        """Refuse what could be marked, but never sent back."""
        own, area = self._own, {"cmids": [self.address.id], "areaname": "submissions"}
        if not own.uses("assignsubmission", "onlinetext"):
            raise Refusal("lms_no_online_text", title=self.title)
        if own.grade <= 0:
            raise Refusal("lms_not_graded", title=self.title)
        if own.teamsubmission:
            raise Refusal("lms_group_work", title=self.title)
        if not own.uses("assignfeedback", "comments"):
            raise Refusal("lms_no_comments", title=self.title)
        found = call(self._line, "core_grading_get_definitions", replies.Definitions, **area)
        if any(one.activemethod for one in found.areas):
            raise Refusal("lms_rubric", title=self.title)

    def _participants(self) -> dict[int, replies.Participant]:
        """Of Moodle's functions, only this one minds separate groups."""

        def of(group: int) -> list[replies.Participant]:
            which = {"assignid": self._own.id, "groupid": group, "filter": ""}
            kind = list[replies.Participant]
            return call(
                self._line, "mod_assign_list_participants", kind, **which, includeenrolments=0
            )

        if not (found := of(0)):
            function = "core_group_get_activity_allowed_groups"
            allowed = call(self._line, function, replies.Groups, cmid=self.address.id).groups
            found = [person for group in allowed for person in of(group.id)]
        return {person.id: person for person in found}

    def _listing(self, function: str, **more: object) -> replies.Listing:
        found = call(self._line, function, replies.Listing, assignmentids=[self._own.id], **more)
        if found.is_denied:
            raise Refusal("lms_moodle_forbids")
        return found

    def _grades(self) -> _Grades:
        """Moodle gives each student's last grade, which may be of an earlier attempt."""
        listed = (
            g for one in self._listing("mod_assign_get_grades").assignments for g in one.grades
        )
        given = {(g.userid, g.attemptnumber): parse_number(g.grade or "") for g in listed}
        return {key: None if grade == -1 else grade for key, grade in given.items()}

    def _status(self, user: int) -> replies.Status:
        which = {"assignid": self._own.id, "userid": user}
        return call(self._line, "mod_assign_get_submission_status", replies.Status, **which)

    def _is_fixed(self, user: str) -> bool:
        function = "gradereport_user_get_grade_items"
        try:
            report = call(
                self._line, function, replies.GradeReport, courseid=self._course, userid=user
            )
        except Refusal as refusal:
            if refusal.code in ("lms_moodle_forbids", "lms_moodle_error"):
                return False  # she may not see the gradebook, so reading back must tell
            raise
        items = (item for one in report.usergrades for item in one.gradeitems)
        own = [item for item in items if str(item.cmid) == self.address.id]
        return any(item.gradeislocked or item.gradeisoverridden for item in own)

    def _attempt(
        self, submission: replies.Submission, grades: _Grades, status: replies.Status
    ) -> Attempt:
        own, user = self._own, submission.userid
        key = user, submission.attemptnumber
        given, comment = submission.text("onlinetext"), status.feedback.text("comments")
        text, shows_file = as_text(given.text, given.format)
        is_withheld = own.markingworkflow and submission.gradingstatus != "released"
        is_unseen = is_withheld and key in grades and not status.feedback.plugins
        answer = Answer(
            grades.get(key),
            None if is_unseen else as_text(comment.text, comment.format)[0],
            question=self._question,
            text=text,
            has_file=shows_file or bool(submission.files),
            for_writing=comment.model_dump(),
        )
        is_shown = not is_withheld and not (own.blindmarking and not own.revealidentities)
        # Unless drafts are on, a student can change her work within one attempt.
        work = digest(f"{given.text} {[(f.filename, f.timemodified) for f in submission.files]}", 8)
        return Attempt(
            *(str(user), f"{submission.attemptnumber}-{work}", {}, {"1": answer}),
            shows_scores=is_shown,
            shows_feedback=not is_withheld,
            for_writing={
                "attemptnumber": submission.attemptnumber,
                "workflowstate": submission.gradingstatus if own.markingworkflow else "",
            },
        )


def _as_html(text: str) -> str:
    """Moodle cleans this one, and would drop both `dir="auto"` and a style that keeps spaces."""
    found = ""
    for line in text.splitlines():
        ways = (way for way in map(unicodedata.bidirectional, line) if way in ("L", "R", "AL"))
        start = ' dir="ltr"' if next(ways, "L") == "L" else ' dir="rtl"'
        indentation = "&nbsp;" * (len(line) - len(line.lstrip()))
        found += f"<div{start}>{indentation}{html.escape(line.lstrip()) or '<br>'}</div>"
    return found
