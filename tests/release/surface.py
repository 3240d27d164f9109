"""The commands and Python names of whichever referee is installed; as a script, prints them.

Each has what it `offers`, which a later release may add to, and what it `requires` of its caller,
which a later release may not add to.
"""

import importlib
import inspect
import json

import typer.main

from referee.cli.app import build_app
from referee.kit import Simulation

# Each public module with its public names; None stands for its `__all__`.
MODULES = {
    "referee.kit": None,
    "referee.rules": None,
    "referee.training": None,
    "referee.bots.house": ["HOUSE_BOTS", "house_snapshot"],
    "referee.bots.house.expert": ["play"],
    "referee.bots.house.greedy": ["play"],
    "referee.bots.house.uniform": ["play"],
}


def commands():
    return dict(_commands("referee", typer.main.get_command(build_app())))


def _commands(name, command):
    offers, requires = [], []
    arguments = [param for param in command.params if param.param_type_name == "argument"]
    for param in command.params:
        if param in arguments:
            spellings = [f"argument {arguments.index(param) + 1}"]
        else:
            value = "" if param.is_flag else " VALUE"
            spellings = [flag + value for flag in (*param.opts, *param.secondary_opts)]
        offers += spellings
        if param.multiple or param.nargs == -1:
            offers.append(f"{spellings[0]} repeated")
        if param.envvar:
            offers.append(f"{spellings[0]} from ${param.envvar}")
        if param.required:
            requires.append(spellings[0])
    yield name, {"offers": offers, "requires": requires}
    for word, below in getattr(command, "commands", {}).items():
        yield from _commands(f"{name} {word}", below)


def python_names():
    found = {}
    for module_name, names in MODULES.items():
        module = importlib.import_module(module_name)
        for name in names or module.__all__:
            value = getattr(module, name)
            found[f"{module_name}.{name}"] = _parameters(value)
            for member in _members(value):
                found[f"{module_name}.{name}.{member}"] = _parameters(getattr(value, member, None))
    return found


def _members(value):
    if not inspect.isclass(value):
        return []
    own = [base for base in value.__mro__ if base.__module__.startswith("referee")]
    names = {name for base in own for name in (*vars(base), *inspect.get_annotations(base))}
    if value is Simulation:
        names |= set(vars(Simulation.deal("tic-a-long")))
    return sorted(name for name in names if not name.startswith("_"))


def _parameters(value):
    offers, requires = [], []
    try:
        parameters = inspect.signature(value).parameters.values()
    except (TypeError, ValueError):  # not callable, or built in
        parameters = []
    for place, parameter in enumerate(parameters):
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        if parameter.kind != parameter.KEYWORD_ONLY:
            offers.append(f"{parameter.name} at {place}")
        if parameter.kind != parameter.POSITIONAL_ONLY:
            offers.append(f"{parameter.name}=")
        if parameter.default is parameter.empty:
            requires.append(parameter.name)
    return {"offers": offers, "requires": requires}


if __name__ == "__main__":
    print(json.dumps({"commands": commands(), "python": python_names()}))
