"""The public surface, as one fact a line. Each release is held to those of the earlier ones.

To pin a release, run `python tests/release/surface.py > tests/release/COMMIT/surface.txt`.
"""

import dataclasses
import inspect
import re
import subprocess
import sys
import tomllib
from importlib import import_module
from pathlib import Path

import typer
import yaml

import eshkol
from eshkol_cli.app import app

ROOT = Path(eshkol.__file__).parents[3]
MODULES = (
    "eshkol",
    *(f"eshkol.{name}" for name in ("results", "audits", "opinions", "simulation", "cache")),
)


def arguments(name, function):
    listed = inspect.signature(function).parameters.values()
    named = [p for p in listed if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    yield f"{name} requires ({', '.join(p.name for p in named if p.default is p.empty)})"
    for place, parameter in enumerate(named):
        where = "by name" if parameter.kind is parameter.KEYWORD_ONLY else f"at {place}"
        default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
        yield f"{name} takes {parameter.name}{default} {where}"


def members(name, kind):
    if issubclass(kind, Exception):
        yield from (f"{name} is a {base.__name__}" for base in kind.__mro__[1:-3])
        return
    if dataclasses.is_dataclass(kind):
        yield from (f"{name}.{field.name}" for field in dataclasses.fields(kind))
    if dataclasses.is_dataclass(kind) or name.endswith("Client"):
        yield from arguments(name, kind)
    for member, value in inspect.getmembers(kind, inspect.isroutine):
        if not member.startswith("_"):
            yield from arguments(f"{name}.{member}", value)


def sdk():
    for module in map(import_module, MODULES):
        for short, value in vars(module).items():
            name = f"{module.__name__}.{short}"
            own = getattr(value, "__module__", None) == module.__name__
            if short in getattr(module, "__all__", ()) or (own and not short.startswith("_")):
                yield name
                yield from (members if inspect.isclass(value) else arguments)(name, value)
    yield from arguments("duplicate_key", import_module("eshkol_common.text").duplicate_key)


def flags():
    for name, command in typer.main.get_command(app).commands.items():
        yield f"eshkol {name} requires ({', '.join(p.name for p in command.params if p.required)})"
        for parameter in command.params:
            form = "a switch" if getattr(parameter, "is_flag", False) else "with a value"
            for flag in parameter.opts:
                yield f"eshkol {name} {flag}, {form}"
                if parameter.multiple:
                    yield f"eshkol {name} {flag} repeats"
                if parameter.default:
                    yield f"eshkol {name} {flag} is {parameter.default} by default"
    for server in (main.parents[1].name for main in ROOT.glob("services/*/*/__main__.py")):
        command = [sys.executable, "-m", "eshkol_cli", "serve", server, "--help"]
        usage = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        for flag in re.findall(r"--[a-z-]+", usage.partition("\n\n")[0]):
            yield f"eshkol serve {server} {flag}"


def protos():
    for path in ROOT.glob("protos/eshkol/v1/*.proto"):
        file = import_module(f"eshkol.v1.{path.stem}_pb2").DESCRIPTOR
        for message in file.message_types_by_name.values():
            for field in message.fields:
                kind = getattr(field.message_type or field.enum_type, "name", field.type)
                many = " repeated" if field.is_repeated else ""
                yield f"{path.name} {message.name}.{field.name} = {field.number}:{many} {kind}"
        for enum in file.enum_types_by_name.values():
            yield from (f"{path.name} {value.name} = {value.number}" for value in enum.values)
        for service in file.services_by_name.values():
            for call in service.methods:
                yield f"{call.full_name}({call.input_type.name}) {call.output_type.name}"


def leaves(name, value):
    yield name
    for key, inner in value.items() if isinstance(value, dict) else ():
        yield from leaves(f"{name}.{key}", inner)


def deployment():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    yield from (f"extra {name}" for name in project["optional-dependencies"])
    yield from leaves(
        "chart", yaml.safe_load((ROOT / "deploy/helm/eshkol/values.yaml").read_text())
    )


def facts():
    return {*sdk(), *flags(), *protos(), *deployment()}


if __name__ == "__main__":
    print(*sorted(facts()), sep="\n")
