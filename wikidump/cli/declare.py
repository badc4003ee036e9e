"""Click options from the option dataclasses."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any

import click

from wikidump.options import Options, get_flag

type Command = Callable[..., Any]


def add_options(*classes: type[Options]) -> Callable[[Command], Command]:
    declared = {field.name: field for options in reversed(classes) for field in fields(options)}
    order = dict.fromkeys(field.name for options in classes for field in fields(options))

    def wrap_command(command: Command) -> Command:
        for field in reversed([declared[name] for name in order]):
            settings: dict[str, Any] = {"help": field.metadata["help"]}
            if isinstance(field.default, bool):
                settings["is_flag"] = True
            else:
                settings |= {"metavar": field.metadata["metavar"], "type": str}
                settings |= {"multiple": isinstance(field.default, tuple)}
                if field.default:
                    settings |= {"default": field.default, "show_default": True}
            command = click.option(get_flag(field), field.name, **settings)(command)
        return command

    return wrap_command


def add_spark_options(command: Command) -> Command:
    conf: dict[str, Any] = {
        "multiple": True,
        "callback": _parse_settings,
        "help": "A Spark setting.",
    }
    master = "Where Spark runs, such as spark://HOST:7077. Default: on this machine's cores."
    command = click.option("--conf", metavar="KEY=VALUE", **conf)(command)
    return click.option("--master", metavar="URL", envvar="SPARK_MASTER_URL", help=master)(command)


def _parse_settings(context: object, option: object, pairs: list[str]) -> dict[str, str]:
    if invalid := [pair for pair in pairs if "=" not in pair[1:]]:
        raise click.BadParameter(f"{invalid[0]!r} is not KEY=VALUE.")
    return dict(pair.split("=", 1) for pair in pairs)
