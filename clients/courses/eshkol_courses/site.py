"""What one replica's requests share."""

from sqlalchemy import delete, select

from eshkol_courses import tables
from eshkol_courses.accounts import Accounts
from eshkol_courses.database import Database
from eshkol_courses.graders import Graders
from eshkol_courses.loading import Loader
from eshkol_courses.settings import Settings


class Site:
    """`address` is the one that people open."""

    def __init__(self, settings: Settings, address: str) -> None:
        self.settings, self.address = settings, address
        self.database = Database(settings.database)
        self.accounts = Accounts(self.database)
        self.accounts.describe(address=address, link_days=str(settings.link_days))
        self._graders = Graders(settings)
        self.loader = Loader(self.database, self._graders, settings.open_exams)

    def sweep(self) -> None:
        """Delete what has expired, and the people who are in no course."""
        people, members = tables.people, tables.members
        is_member = select(members.c.id).where(members.c.person == people.c.id).exists()
        with self.database.writing() as sql:
            self.database.alone(sql)
            for table in (tables.links, tables.sessions, tables.files):
                sql.execute(delete(table).where(table.c.expires < self.database.now))
            sql.execute(delete(people).where(people.c.invited_as.is_(None), ~is_member))
        self.loader.sweep()

    def close(self) -> None:
        for part in (self._graders, self.loader, self.database):
            part.close()
