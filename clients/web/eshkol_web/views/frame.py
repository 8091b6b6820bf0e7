"""The state that a tab starts from, with who is looking at it."""

from collections.abc import Sequence

from eshkol_web import access
from eshkol_web.call import Call, Data
from eshkol_web.views import state as saved


def state(call: Call, known: Sequence[str] = ()) -> Data:
    classes, person = call.classes, call.person
    has_team = sum(one.is_active for one in classes.people) > 1
    found: Data = {"person": None, "title": classes.title, "hasTeam": has_team}
    if person:
        found["person"] = {"id": person.id, "name": person.name, "role": person.role}
    if access.is_marker(person):  # notices, comments and even the file's name may name a student
        file = classes.title if classes.session else None
        return found | {"download": classes.download, "file": file, "questions": [], "revision": 0}
    return found | saved.state(call, known)
