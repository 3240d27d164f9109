"""A command's usage line and --help. A long list of options is grouped, the usual ones first."""

from collections.abc import Mapping
from typing import Any, ClassVar

from typer.core import TyperCommand

_WIDEST = 26  # a longer name of an option gets a line of its own
_SHARED_GROUPS = {
    "Entrants": "--bot --all-bots --as-of --deadline --add",
    "The game": "--game --option --players --scoring --opening-moves --openings",
    "How much is played": "--format --best-of --first-to --deals --rounds --max-matches --seed",
    "Time": "--move-ms --bank-ms --tc --clock --tick-ms --start-ms",
    "Adjudicating chess engines": "--resign-at --draw-at",
    "Results": "--name --title --rank-by --rating --report",
    "Running it": "--jobs --cluster --keep-going --resume --dry-run",
    "The sandbox": "--sandbox --sandbox-path --memory-mb --wheelhouse",
    "Asking a contest's server": "--server --token --ca --insecure",
}


class HelpfulCommand(TyperCommand):
    """Its help has none of typer's notes on types, which are written for programmers."""

    # Flags with spaces between, by heading. They come before the shared groups.
    groups: ClassVar[Mapping[str, str]] = {}
    texts: ClassVar[Mapping[str, str]] = {}  # by flag, where the shared text does not fit

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *(_usage(one) for one in self.params if _is_argument(one))]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        parameters: list[Any] = self.get_params(ctx)
        sections = {"Arguments": [one for one in parameters if _is_argument(one)]}
        left = {one.opts[0]: one for one in parameters if not _is_argument(one)}
        if self.groups:
            for heading, flags in (*self.groups.items(), *_SHARED_GROUPS.items()):
                sections[heading] = [left.pop(flag) for flag in flags.split() if flag in left]
        sections["Other options" if self.groups else "Options"] = list(left.values())
        names = {one: _name(one, ctx) for one in parameters}
        width = max(len(name) for name in names.values() if len(name) <= _WIDEST)  # to line up
        for heading, members in sections.items():
            if members:
                with formatter.section(heading):
                    rows = [(names[one].ljust(width), self._meaning(one)) for one in members]
                    formatter.write_dl(rows, col_max=width)

    def _meaning(self, parameter: Any) -> str:
        notes = [f"variable: {parameter.envvar}"] if parameter.envvar else []
        if parameter.default is not None and not isinstance(parameter.default, bool):
            notes.append(f"default: {parameter.default}")
        if parameter.required and not _is_argument(parameter):
            notes.append("required")
        text = self.texts.get(parameter.opts[0], parameter.help)
        return f"{text} [{'; '.join(notes)}]" if notes else str(text)


def _is_argument(parameter: Any) -> bool:
    return bool(parameter.param_type_name == "argument")


def _name(parameter: Any, ctx: Any) -> str:
    return str(parameter.metavar if _is_argument(parameter) else parameter.get_help_record(ctx)[0])


def _usage(argument: Any) -> str:
    name = argument.metavar if argument.required else f"[{argument.metavar}]"
    return str(name) if argument.nargs == 1 else f"{name}..."
