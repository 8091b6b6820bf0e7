"""What a pull reads, and what it says when it cannot."""

import ssl

import pytest
import trustme

from eshkol_marking.files.layouts.pulled import link_in
from eshkol_marking.files.students import students_of
from eshkol_marking.lms.address import parse
from eshkol_marking.wording import word
from lms.canvas import Canvas
from lms.stand_in import TOKEN, Reply, StandIn
from lms.teacher import Teacher
from marking.helpers import refused

TEXTS = ["The axis is tilted.", "x<5, 10^2", "הציר נטוי"]
KINDS = [(lms, url) for lms in ("canvas", "moodle") for url in ("quiz_url", "assignment_url")]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("https://A.edu:443/courses/1/quizzes/2/edit#x", "https://a.edu/courses/1/quizzes/2"),
        (" \u200fa.edu/courses/1/assignments/2?m=3\n", "https://a.edu/courses/1/assignments/2"),
        (
            "https://a.edu/courses/1/gradebook/speed_grader?assignment_id=2&student_id=9",
            "https://a.edu/courses/1/assignments/2",
        ),
        (
            "https://a.edu/25/m/mod/quiz/report.php?id=7&mode=grading",
            "https://a.edu/25/m/mod/quiz/view.php?id=7",
        ),
        ("http://[::1]:81/mod/quiz/edit.php?cmid=7", "http://[::1]:81/mod/quiz/view.php?id=7"),
    ],
)
def test_any_page_of_it_names_it(typed, meant):
    assert str(parse(typed)) == meant


@pytest.mark.parametrize(
    ("typed", "code"),
    [
        ("http://a.edu/courses/1/quizzes/2", "lms_not_https"),
        ("http://localhost.a.edu/courses/1/quizzes/2", "lms_not_https"),
        ("https://a.edu@b.edu/courses/1/quizzes/2", "lms_address"),
        ("https://a.edu/x/../mod/quiz/view.php?id=7", "lms_address"),
        ("https://a.edu/mod/quiz/view.php", "lms_address"),
        ("https://a.edu:x/courses/1/quizzes/2", "lms_address"),
        ("https://[/courses/1/quizzes/2", "lms_address"),
        ("https://a.edu/courses/1", "lms_address"),
        (TOKEN, "lms_address"),
        ("", "lms_address"),
    ],
)
def test_an_address_that_will_not_do(typed, code):
    with refused(code) as raised:
        parse(typed)
    assert TOKEN not in str(raised.value)


@pytest.mark.parametrize(("lms", "url"), KINDS)
def test_answers_arrive_whole(request, tmp_path, lms, url):
    her = Teacher(getattr(request.getfixturevalue(lms), url), tmp_path)
    source = her.pull()
    assert [(r.identity["name"], r.answer) for r in source.rows] == [
        (f"Pupil {n}", text) for n, text in enumerate(TEXTS, 1)
    ]
    [(name, points)] = source.lms_points.items()
    assert points == (5 if url == "quiz_url" else 10, False)
    assert source.prompts[name] in ("Why are there seasons?", "Wording 501", "Why tides?")
    assert all(row.mark is None for row in source.rows)
    assert TOKEN not in her.path.read_text("utf-8")


def test_a_canvas_quiz_of_every_kind(canvas, tmp_path):
    canvas.ask(502, "Name our star.", 1, "short_answer_question")
    canvas.ask(503, "Pick one.", 1, "multiple_choice_question")
    canvas.ask(504, "Drawn from a group", 1)
    canvas.take(1, {501: '<img src="/files/1/preview">', 502: "a<b>c", 503: "sun"})
    canvas.take(4, {504: "<p>Mine</p>"}, points=3)
    canvas.versions[1][0]["is_lost"] = True
    for user in range(10, 125):
        canvas.hand_in(user, "")  # so that there is a second page
    canvas.take(200, {501: "Last"})
    source = Teacher(f"{canvas.url}/courses/1/assignments/30", tmp_path).pull()
    essay, short, drawn = source.questions().values()
    assert [row.attachment for row in essay] == [True, False, False, False]
    assert (essay[-1].answer, short[0].answer, drawn[0].answer) == ("Last", "a<b>c", "Mine")
    assert list(source.lms_points.values()) == [(5, False), (1, True), (3, False)]
    assert link_in(essay[0]).address == canvas.quiz_url


def test_random_questions_keep_their_names_and_code_its_lines(moodle, tmp_path):
    code, drawn = "if a<b:\r\n    c>d", {"number": "", "wording": "Draw it."}
    moodle.take(4, (501, code, {"format": 2}), (601, "a", drawn))
    moodle.take(5, (501, "", {"hasfiles": True}), (602, "b", drawn))
    her = Teacher(moodle.quiz_url, tmp_path)
    first = her.pull().questions()
    assert first["1"][3].answer == "if a<b:\n    c>d"
    assert first["1"][4].attachment
    moodle.take(4, (501, ""), (602, "c", drawn))
    assert [row.answer for row in her.pull().questions()["Draw it. (2)"]] == ["b", "c"]


def test_students_are_told_apart_by_the_lms_and_not_by_a_number_that_they_share(moodle, tmp_path):
    moodle.take(4, (601, "Mine", {"number": ""}))
    her = Teacher(moodle.quiz_url, tmp_path)
    keys = [student.key for student in students_of(her.pull())]
    moodle.id_number = "0"
    assert [student.key for student in students_of(her.pull())] == keys
    assert len(keys) == 4


@pytest.mark.parametrize("url", ["quiz_url", "assignment_url"])
def test_separate_groups_and_drafts(moodle, tmp_path, url):
    moodle.group = {1, 3, 4}
    moodle.hand_in(4, "Not yet", status="draft")
    her = Teacher(getattr(moodle, url), tmp_path)
    assert [row.answer for row in her.pull().rows] == TEXTS[::2]
    assert "Left out 1 student outside" in str(her.pulled.notices[-1])


def _set(**fields):
    return lambda lms: vars(lms).update(fields)


def _replies(*reply):
    return _set(before=lambda request: Reply(*reply))


def _no_essays(canvas):
    for versions in canvas.versions.values():
        versions[0]["asked"] = [canvas.questions[501] | {"question_type": "numerical_question"}]


def _assignment(**fields):
    return lambda lms: (getattr(lms, "assignment", None) or lms.assignments[31]).update(fields)


@pytest.mark.parametrize(
    ("kind", "fault", "code"),
    [
        (0, _set(tokens=()), "lms_dead_token"),
        (0, _set(scopes=()), "lms_canvas_forbids"),
        (0, _set(allows_includes=False), "lms_no_includes"),
        (0, _set(versions={}), "lms_nothing_handed_in"),
        (0, _no_essays, "lms_no_essays"),
        (0, lambda lms: lms.quiz.update(quiz_type="graded_survey"), "lms_not_graded"),
        (0, _replies(b"<!DOCTYPE html><title>Sign in</title>"), "lms_sign_in"),
        (0, _replies(b"Rate Limit Exceeded", 429), "lms_throttled"),
        (0, _replies({"title": None}), "lms_odd_reply"),
        (0, _replies(b"", 404), "lms_not_found"),
        (0, _replies(b"", 502), "lms_down"),
        (0, _replies(b"", 0), "lms_silent"),
        (1, _assignment(is_quiz_lti_assignment=True), "lms_new_quizzes"),
        (1, _assignment(submission_types=["online_upload"]), "lms_no_online_text"),
        (1, _assignment(grading_type="pass_fail"), "lms_not_graded"),
        (1, _assignment(group_category_id=3), "lms_group_work"),
        (1, _assignment(moderated_grading=True), "lms_moderated"),
        (2, _set(has_rest=False), "lms_moodle_off"),
        (2, _set(has_plugin=False), "lms_no_plugin"),
        (2, _set(may_grade=False), "lms_moodle_forbids"),
        (2, _replies({"exception": "", "errorcode": "invalidtoken"}), "lms_dead_token"),
        (2, _replies({"exception": "", "errorcode": "accessexception"}), "lms_moodle_access"),
        (2, _replies({"exception": "", "errorcode": "sitemaintenance"}), "lms_down"),
        (2, _replies({"exception": "", "errorcode": TOKEN}), "lms_moodle_error"),
        (3, _set(may_grade=False), "lms_moodle_forbids"),
        (3, _set(method="rubric"), "lms_rubric"),
        (3, _assignment(grade=-2), "lms_not_graded"),
        (3, _assignment(teamsubmission=1), "lms_group_work"),
        (3, lambda lms: lms.assignment["configs"].pop(), "lms_no_comments"),
    ],
)
def test_each_fault_is_named(request, tmp_path, caplog, kind, fault, code):
    caplog.set_level("DEBUG")
    fault(lms := request.getfixturevalue(KINDS[kind][0]))
    with refused(code) as raised:
        Teacher(getattr(lms, KINDS[kind][1]), tmp_path).pull()
    said = [word(raised.value, language) for language in ("en", "he")]
    assert len({code, *said}) == 3
    assert TOKEN not in f"{said} {raised.value.fields} {caplog.text}"


@pytest.mark.parametrize(
    ("status", "header", "code"),
    [(302, "Location", "lms_sign_in"), (307, "Location", "lms_sign_in"), (200, "Link", "")],
)
def test_the_token_follows_nothing_to_another_host(canvas, tmp_path, status, header, code):
    with StandIn() as other:
        value = other.url if code else f'<{other.url}/more>; rel="next"'
        reply = Reply([], status, {header: value})
        canvas.before = lambda request: request.path.endswith("/submissions") and reply
        with refused(code or "lms_other_host"):
            Teacher(canvas.quiz_url, tmp_path).pull()
    assert other.requests == []


def test_https_needs_a_certificate_that_is_trusted(tmp_path, monkeypatch):
    authority, canvas = trustme.CA(), Canvas()
    canvas.tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(canvas.tls)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with canvas:
        with refused("lms_certificate"):
            Teacher(canvas.quiz_url, tmp_path).pull()
        assert canvas.requests == []
        authority.cert_pem.write_to_path(tmp_path / "ca.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        with refused("lms_nothing_handed_in"):
            Teacher(canvas.quiz_url, tmp_path).pull()


def test_it_waits_out_throttling_and_keeps_clear_of_it(canvas, tmp_path):
    canvas.bucket, canvas.cost = 800, 120
    assert len(Teacher(canvas.quiz_url, tmp_path, sleep=canvas.sleep).pull().rows) == 3
    assert canvas.throttled
    canvas.throttled = 0
    Teacher(canvas.quiz_url, tmp_path, sleep=canvas.sleep).pull()
    assert not canvas.throttled
