<?php

namespace quiz_eshkol\privacy;

use core_privacy\local\metadata\collection;

/** Nothing is stored here, but answers leave Moodle through it. */
class provider implements
    \core_privacy\local\metadata\provider,
    \core_privacy\local\request\data_provider {
    public static function get_metadata(collection $collection): collection {
        $fields = [];
        foreach (['identity', 'answer', 'mark'] as $name) {
            $fields[$name] = "privacy:metadata:eshkol:$name";
        }
        return $collection->add_external_location_link('eshkol', $fields, 'privacy:metadata:eshkol');
    }
}
