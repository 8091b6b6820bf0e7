<?php

defined('MOODLE_INTERNAL') || die();

$functions = [
    'quiz_eshkol_read' => [
        'classname' => \quiz_eshkol\external\read::class,
        'description' => 'The written answers in each student\'s latest finished attempt at a quiz.',
        'type' => 'read',
        'capabilities' => 'mod/quiz:grade, mod/quiz:viewreports',
    ],
    'quiz_eshkol_save' => [
        'classname' => \quiz_eshkol\external\save::class,
        'description' => 'Save marks and comments on one attempt\'s questions.',
        'type' => 'write',
        'capabilities' => 'mod/quiz:grade, mod/quiz:viewreports',
    ],
];

// One token then serves quizzes and assignments. An administrator says who may have one.
$services = [
    'Eshkol' => [
        'shortname' => 'eshkol',
        'enabled' => 1,
        'restrictedusers' => 1,
        'functions' => [
            'quiz_eshkol_read',
            'quiz_eshkol_save',
            'core_course_get_course_module',
            'core_grading_get_definitions',
            'core_group_get_activity_allowed_groups',
            'gradereport_user_get_grade_items',
            'mod_assign_get_assignments',
            'mod_assign_get_grades',
            'mod_assign_get_submission_status',
            'mod_assign_get_submissions',
            'mod_assign_list_participants',
            'mod_assign_save_grades',
        ],
    ],
];
