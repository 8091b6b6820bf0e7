<?php

namespace quiz_eshkol\external;

use core_external\external_api;
use core_external\external_function_parameters;
use core_external\external_multiple_structure;
use core_external\external_single_structure;
use core_external\external_value;
use quiz_eshkol\attempts;

/** Saves marks and comments on one attempt, all or none, as Moodle's manual grading does. */
class save extends external_api {
    public static function execute_parameters(): external_function_parameters {
        $mark = new external_single_structure([
            'slot' => new external_value(PARAM_INT, 'The question\'s place in the attempt'),
            'sequence' => new external_value(PARAM_INT, 'As it was read'),
            'mark' => new external_value(PARAM_FLOAT, 'From 0 to the maximum', VALUE_REQUIRED, null, NULL_NOT_ALLOWED),
            'comment' => new external_value(PARAM_RAW, 'Plain text. Without it, the comment stays', VALUE_OPTIONAL),
        ]);
        return new external_function_parameters([
            'cmid' => new external_value(PARAM_INT, 'The id in the quiz\'s address'),
            'attemptid' => new external_value(PARAM_INT, 'The student\'s latest finished attempt'),
            'marks' => new external_multiple_structure($mark),
        ]);
    }

    public static function execute(int $cmid, int $attemptid, array $marks): array {
        global $DB;
        ['cmid' => $cmid, 'attemptid' => $attemptid, 'marks' => $marks] =
            self::validate_parameters(self::execute_parameters(), compact('cmid', 'attemptid', 'marks'));
        $attempts = new attempts($cmid);
        $row = $attempts->latest_beside($attemptid);
        if (!$row || $row->id != $attemptid) {
            return ['status' => $row ? 'newer' : 'gone'];
        }
        $usage = \question_engine::load_questions_usage_by_activity($row->uniqueid);
        foreach ($marks as $mark) {
            if ($status = self::obstacle($usage, $mark)) {
                return ['status' => $status];
            }
        }

        // If somebody else has saved a mark since the load, a unique key makes this throw.
        $transaction = $DB->start_delegated_transaction();
        foreach ($marks as $mark) {
            [$comment, $format] = isset($mark['comment'])
                ? [self::as_html($mark['comment']), FORMAT_HTML]
                : $usage->get_question_attempt($mark['slot'])->get_manual_comment();
            $usage->manual_grade($mark['slot'], (string) $comment, $mark['mark'], $format ?? FORMAT_HTML);
        }
        \question_engine::save_questions_usage_by_activity($usage);
        $total = ['id' => $row->id, 'timemodified' => time(), 'sumgrades' => $usage->get_total_mark()];
        $DB->update_record('quiz_attempts', (object) $total);
        $attempts->quiz->get_grade_calculator()->recompute_final_grade($row->userid);
        $transaction->allow_commit();

        foreach ($marks as ['slot' => $slot]) {
            \mod_quiz\event\question_manually_graded::create([
                'objectid' => $usage->get_question_attempt($slot)->get_question_id(),
                'courseid' => $attempts->quiz->get_courseid(),
                'context' => $attempts->quiz->get_context(),
                'other' => ['quizid' => $row->quiz, 'attemptid' => $row->id, 'slot' => $slot],
            ])->trigger();
        }
        return ['status' => 'saved'];
    }

    private static function obstacle(\question_usage_by_activity $usage, array $mark): string {
        $question = in_array($mark['slot'], $usage->get_slots()) ? $usage->get_question_attempt($mark['slot']) : null;
        if (!$question || !attempts::is_written($question)) {
            return 'gone';
        }
        if ($question->get_sequence_check_count() != $mark['sequence']) {
            return 'changed';
        }
        return $mark['mark'] >= 0 && $mark['mark'] <= $question->get_max_mark() ? '' : 'range';
    }

    /** Moodle shows a comment uncleaned. Each line takes its direction from its own letters. */
    private static function as_html(string $text): string {
        $html = '';
        foreach (trim($text) === '' ? [] : preg_split('/\r\n|\r|\n/', $text) as $line) {
            $line = $line === '' ? '<br>' : htmlspecialchars($line, ENT_QUOTES | ENT_SUBSTITUTE, 'UTF-8');
            $html .= '<div dir="auto" style="white-space: pre-wrap; text-align: start">' . $line . '</div>';
        }
        return $html;
    }

    public static function execute_returns(): external_single_structure {
        return new external_single_structure([
            'status' => new external_value(PARAM_ALPHA, 'saved; or why nothing was: newer, gone, changed or range'),
        ]);
    }
}
