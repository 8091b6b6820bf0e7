<?php

defined('MOODLE_INTERNAL') || die();

/** Moodle lists every folder here as a report. This one shows the address to give to Eshkol. */
class quiz_eshkol_report extends \mod_quiz\local\reports\report_base {
    public function display($quiz, $cm, $course) {
        require_capability('mod/quiz:grade', context_module::instance($cm->id));
        $this->print_header_and_tabs($cm, $course, $quiz, 'eshkol');
        $address = new moodle_url('/mod/quiz/view.php', ['id' => $cm->id]);
        echo html_writer::tag('p', get_string('howto', 'quiz_eshkol'));
        echo html_writer::tag('pre', $address->out(), ['dir' => 'ltr']);
        return true;
    }
}
