<?php

defined('MOODLE_INTERNAL') || die();

$plugin->component = 'quiz_eshkol';
$plugin->version = 2026123000;
$plugin->requires = 2023042400; // Moodle 4.2, the first with the grade calculator.
$plugin->release = '0.1.0';
$plugin->maturity = MATURITY_BETA;
