<?php

namespace quiz_eshkol\external;

use core_external\external_api;
use core_external\external_function_parameters;
use core_external\external_multiple_structure;
use core_external\external_single_structure;
use core_external\external_value;
use mod_quiz\question\display_options;
use mod_quiz\quiz_attempt;
use quiz_eshkol\attempts;

/** The written answers in each student's latest finished attempt, a page at a time. */
class read extends external_api {
    const PAGE = 50;

    public static function execute_parameters(): external_function_parameters {
        return new external_function_parameters([
            'cmid' => new external_value(PARAM_INT, 'The id in the quiz\'s address'),
            'after' => new external_value(PARAM_INT, 'The last page\'s "next"', VALUE_DEFAULT, 0),
            'attemptid' => new external_value(PARAM_INT, 'Only the student who made it', VALUE_DEFAULT, 0),
        ]);
    }

    public static function execute(int $cmid, int $after, int $attemptid): array {
        global $DB;
        ['cmid' => $cmid, 'after' => $after, 'attemptid' => $attemptid] =
            self::validate_parameters(self::execute_parameters(), compact('cmid', 'after', 'attemptid'));
        $attempts = new attempts($cmid);
        $rows = $attemptid
            ? array_filter([$attempts->latest_beside($attemptid)])
            : $attempts->latest($after, self::PAGE);
        $found = [];
        foreach (array_filter($rows, [$attempts, 'is_allowed']) as $row) {
            $found[] = self::attempt($attempts->open($row));
        }
        $finished = [$attempts->quiz->get_quizid(), quiz_attempt::FINISHED];
        return [
            'name' => $attempts->quiz->get_quiz()->name,
            'next' => count($rows) === self::PAGE ? array_key_last($rows) : 0,
            'students' => $DB->count_records_select(
                'quiz_attempts', 'quiz = ? AND state = ? AND preview = 0', $finished, 'COUNT(DISTINCT userid)'),
            'attempts' => $found,
        ];
    }

    private static function attempt(quiz_attempt $attempt): array {
        $quiz = $attempt->get_quiz();
        $userid = $attempt->get_userid();
        $shown = display_options::make_from_quiz($quiz, $attempt->get_attempt_state());
        $item = current(grade_get_grades($quiz->course, 'mod', 'quiz', $quiz->id, $userid)->items);
        $grade = $item ? $item->grades[$userid] : null;
        $answers = [];
        foreach ($attempt->get_slots() as $slot) {
            if (attempts::is_written($attempt->get_question_attempt($slot))) {
                $answers[] = self::answer($attempt, $slot);
            }
        }
        return self::identity($userid, $attempt->get_quizobj()->get_context()) + [
            'id' => $attempt->get_attemptid(),
            'showsmarks' => $shown->marks >= display_options::MARK_AND_MAX,
            'showscomments' => $shown->attempt && $shown->manualcomment,
            'total' => quiz_rescale_grade($attempt->get_sum_marks(), $quiz, false),
            'kept' => quiz_get_best_grade($quiz, $userid),
            'isfixed' => $grade && ($grade->locked || $grade->overridden),
            'answers' => $answers,
        ];
    }

    /** As much as Moodle's manual grading would show to the caller. */
    private static function identity(int $userid, \context $context): array {
        $user = \core_user::get_user($userid, '*', MUST_EXIST);
        $named = has_capability('quiz/grading:viewstudentnames', $context);
        $fields = has_capability('quiz/grading:viewidnumber', $context)
            ? \core_user\fields::get_identity_fields($context, false)
            : [];
        return [
            'student' => substr(hash_hmac('sha256', "quiz_eshkol $userid", get_site_identifier()), 0, 20),
            'name' => $named ? fullname($user) : '',
            'email' => in_array('email', $fields) ? $user->email : '',
            'idnumber' => in_array('idnumber', $fields) ? $user->idnumber : '',
        ];
    }

    private static function answer(quiz_attempt $attempt, int $slot): array {
        $given = $attempt->get_question_attempt($slot);
        $question = $given->get_question(false);
        [$comment, $commentformat] = $given->get_manual_comment();
        $contextid = $attempt->get_quizobj()->get_context()->id;
        return [
            'slot' => $slot,
            'number' => self::is_drawn($attempt, $slot) ? '' : (string) $attempt->get_question_number($slot),
            'questionid' => $given->get_question_id(),
            'isessay' => $question->get_type_name() === 'essay',
            'wording' => $question->questiontext,
            'wordingformat' => (int) $question->questiontextformat,
            // An essay's is an object, which JSON would turn into {}.
            'text' => (string) $given->get_last_qt_var('answer'),
            'format' => (int) $given->get_last_qt_var('answerformat', FORMAT_PLAIN),
            'hasfiles' => (bool) $given->get_last_qt_files('attachments', $contextid),
            'maxmark' => $given->get_max_mark(),
            'mark' => $given->get_mark(),
            'comment' => (string) $comment,
            'commentformat' => (int) $commentformat,
            'sequence' => $given->get_sequence_check_count(),
        ];
    }

    /** Whether the slot's question is drawn at random. */
    private static function is_drawn(quiz_attempt $attempt, int $slot): bool {
        global $DB;
        static $slots = [];
        $quizid = $attempt->get_quizid();
        $slots[$quizid] ??= $DB->get_fieldset_sql(
            "SELECT s.slot
               FROM {quiz_slots} s
               JOIN {question_set_references} r ON r.itemid = s.id
              WHERE s.quizid = ? AND r.component = 'mod_quiz' AND r.questionarea = 'slot'", [$quizid]);
        return in_array($slot, $slots[$quizid]);
    }

    public static function execute_returns(): external_single_structure {
        $answer = new external_single_structure([
            'slot' => new external_value(PARAM_INT, 'Its place in the attempt'),
            'number' => new external_value(PARAM_RAW, 'As students see it; empty if drawn at random'),
            'questionid' => new external_value(PARAM_INT, 'The question'),
            'isessay' => new external_value(PARAM_BOOL, 'Or else a short answer'),
            'wording' => new external_value(PARAM_RAW, 'The question\'s text'),
            'wordingformat' => new external_value(PARAM_INT, 'Its format'),
            'text' => new external_value(PARAM_RAW, 'The answer, as it was posted'),
            'format' => new external_value(PARAM_INT, 'Its format'),
            'hasfiles' => new external_value(PARAM_BOOL, 'Whether files are attached'),
            'maxmark' => new external_value(PARAM_FLOAT, 'The most that it can earn'),
            'mark' => new external_value(PARAM_FLOAT, 'Null until it has one'),
            'comment' => new external_value(PARAM_RAW, 'The grader\'s comment'),
            'commentformat' => new external_value(PARAM_INT, 'Its format'),
            'sequence' => new external_value(PARAM_INT, 'To be given back when saving'),
        ]);
        $attempt = new external_single_structure([
            'id' => new external_value(PARAM_INT, 'The attempt'),
            'student' => new external_value(PARAM_ALPHANUM, 'The same for all of a student\'s attempts'),
            'name' => new external_value(PARAM_RAW, 'Empty if the caller may not see it'),
            'email' => new external_value(PARAM_RAW, 'Likewise'),
            'idnumber' => new external_value(PARAM_RAW, 'Likewise'),
            'showsmarks' => new external_value(PARAM_BOOL, 'Whether the student can see marks now'),
            'showscomments' => new external_value(PARAM_BOOL, 'And comments'),
            'total' => new external_value(PARAM_FLOAT, 'Its grade; null while an essay awaits one'),
            'kept' => new external_value(PARAM_FLOAT, 'The quiz\'s grade, from all attempts'),
            'isfixed' => new external_value(PARAM_BOOL, 'The gradebook\'s is overridden or locked'),
            'answers' => new external_multiple_structure($answer),
        ]);
        return new external_single_structure([
            'name' => new external_value(PARAM_RAW, 'The quiz\'s name'),
            'next' => new external_value(PARAM_INT, 'The next page\'s "after", or 0 at the end'),
            'students' => new external_value(PARAM_INT, 'How many have finished, in all groups'),
            'attempts' => new external_multiple_structure($attempt),
        ]);
    }
}
