"""The course server: people, roles, sign-in and the SQL store. It mounts the marking page."""
