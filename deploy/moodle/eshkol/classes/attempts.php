<?php

namespace quiz_eshkol;

use core_external\external_api;
use mod_quiz\quiz_attempt;
use mod_quiz\quiz_settings;

/** The attempts at one quiz that the caller may grade. Both functions reach them through this. */
class attempts {
    /** The kinds of question that are read and marked. */
    const WRITTEN = ['essay', 'shortanswer'];

    /** @var quiz_settings */
    public $quiz;

    public function __construct(int $cmid) {
        global $CFG;
        require_once($CFG->dirroot . '/mod/quiz/locallib.php');
        require_once($CFG->libdir . '/gradelib.php');

        if (!get_coursemodule_from_id('quiz', $cmid)) {
            throw new \moodle_exception('invalidcoursemodule');
        }
        $this->quiz = quiz_settings::create_for_cmid($cmid);
        $context = $this->quiz->get_context();
        external_api::validate_context($context);
        require_capability('mod/quiz:grade', $context);
        require_capability('mod/quiz:viewreports', $context);
    }

    /** The rows of each student's latest finished attempt, in the order of their ids. */
    public function latest(int $after, int $limit, int $userid = 0): array {
        global $DB;
        $sql = "SELECT a.*
                  FROM {quiz_attempts} a
                  JOIN {user} u ON u.id = a.userid AND u.deleted = 0
                 WHERE a.quiz = ? AND a.preview = 0 AND a.state = ? AND a.id > ?
                       AND NOT EXISTS (
                           SELECT 1
                             FROM {quiz_attempts} b
                            WHERE b.quiz = a.quiz AND b.userid = a.userid AND b.preview = 0
                                  AND b.state = a.state AND b.attempt > a.attempt)";
        $values = [$this->quiz->get_quizid(), quiz_attempt::FINISHED, $after];
        if ($userid) {
            $sql .= ' AND a.userid = ?';
            $values[] = $userid;
        }
        return $DB->get_records_sql("$sql ORDER BY a.id", $values, 0, $limit);
    }

    /** The latest row of the student who made this attempt, if the caller may grade it. */
    public function latest_beside(int $attemptid): ?\stdClass {
        global $DB;
        $own = ['id' => $attemptid, 'quiz' => $this->quiz->get_quizid()];
        $userid = $DB->get_field('quiz_attempts', 'userid', $own);
        $row = $userid ? current($this->latest(0, 1, $userid)) : null;
        return $row && $this->is_allowed($row) ? $row : null;
    }

    /** Moodle's own rule for separate groups. */
    public function is_allowed(\stdClass $row): bool {
        return (bool) $this->open($row, false)->is_review_allowed();
    }

    public function open(\stdClass $row, bool $withquestions = true): quiz_attempt {
        $quiz = $this->quiz;
        return new quiz_attempt($row, $quiz->get_quiz(), $quiz->get_cm(), $quiz->get_course(), $withquestions);
    }

    /** A question that is worth nothing cannot be given a mark. */
    public static function is_written(\question_attempt $question): bool {
        return in_array($question->get_question(false)->get_type_name(), self::WRITTEN)
            && $question->get_max_mark() > 0;
    }
}
