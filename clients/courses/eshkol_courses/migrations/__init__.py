"""The database's revisions, which each start applies."""
