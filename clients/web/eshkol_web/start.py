"""What the start page offers on her own computer, besides choosing a file."""

from dataclasses import asdict

from eshkol_marking.reports.direction import shown
from eshkol_marking.session import recent
from eshkol_marking.wording import Refusal
from eshkol_web.call import Call, Data, opaque
from eshkol_web.laptop import Laptop


def offers(call: Call) -> Data:
    """The classes that she has been marking, and the file whose model could not be had."""
    failure = call.classes.opener.model.failure
    return {
        "recent": [
            {
                "key": opaque(str(one.file)),
                "name": shown(one.file.name),
                "folder": str(one.file.parent),
                "time": one.marks_file.stat().st_mtime,
            }
            for one in recent.listed()
        ],
        "failure": failure
        and asdict(failure) | {"file": shown(failure.file.name), "key": opaque(str(failure.file))},
    }


def again(call: Call, key: str, other_model: bool = False) -> str:
    """The name by which to open a file that was offered."""
    assert isinstance(call.classes, Laptop)
    files, model = [one.file for one in recent.listed()], call.classes.opener.model
    if model.failure:
        files.append(model.failure.file)
        model.chosen = model.failure.other if other_model else model.chosen
    for file in files:
        if opaque(str(file)) == key:
            return call.classes.know(file)
    raise Refusal("other_file")
