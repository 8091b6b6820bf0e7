<?php

defined('MOODLE_INTERNAL') || die();

$string['eshkol'] = 'Eshkol';
$string['howto'] = 'To mark this quiz\'s written answers in Eshkol, paste this address there:';
$string['pluginname'] = 'Eshkol';
$string['privacy:metadata:eshkol'] = 'A teacher can fetch attempts into Eshkol, to mark them there. The plug-in itself stores nothing.';
$string['privacy:metadata:eshkol:answer'] = 'The answers to essay and short-answer questions.';
$string['privacy:metadata:eshkol:identity'] = 'The student\'s name, email address and ID number, as far as the teacher may see them.';
$string['privacy:metadata:eshkol:mark'] = 'The marks and comments on those answers.';
