"""Asks about a form's questions whose answers may say who the students are."""

from dataclasses import replace

from eshkol_cli.console import say, shorten
from eshkol_cli.terminal import asking
from eshkol_marking.files.preview import preview
from eshkol_marking.files.records import ClassFile, ReadOptions
from eshkol_marking.session import downloads

_HOLDS = {"name": "names", "email": "addresses", "id": "ids"}


def ask_unclear(source: ClassFile, options: ReadOptions) -> ClassFile:
    """The file as she says that it is. No answer is assumed, since either mistake does harm."""
    roles = dict(source.roles)
    samples = {column.number: column.samples for column in preview(source.path, options).columns}
    for number, found in source.unclear.items():
        say(f"\n{found.header}", "bold")
        say("  " + " | ".join(shorten(sample, 30) for sample in samples[number]))
        question, reply = f"Are these the students' own {_HOLDS[found.role]}? (y/n): ", ""
        while reply not in ("y", "yes", "n", "no"):
            reply = asking.ask(question).lower()
        if reply.startswith("y"):
            # A second column of the kind is simply left out.
            roles[number] = "" if found.role in roles.values() else found.role
    return downloads.read(source.path, replace(options, roles=roles))
