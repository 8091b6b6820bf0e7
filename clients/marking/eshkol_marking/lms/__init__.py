"""Canvas and Moodle, reached directly: answers come from them, and marks go back."""
