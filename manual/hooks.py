"""MkDocs hook: the command and API references, written from the code at each build."""

from importlib import import_module

from mkdocs.structure.files import File
from typer.main import get_command

import patrec
from patrec.cli.commands import app


def on_files(files, config):
    pages = {"reference/commands.md": commands_page(), "reference/patrec.md": api_page("patrec")}
    pages |= {f"reference/{name}.md": api_page(f"patrec.{name}") for name in PACKAGES}
    pages["reference/plots.md"] = api_page("patrec.report.plots")
    for path, text in pages.items():
        files.append(File.generated(config, path, content=text))
    return files


PACKAGES = [name for name in dir(patrec) if name not in patrec.__all__] + ["recognizer"]


def commands_page():
    lines = ["# Commands", "", "`patrec COMMAND --help` prints the same."]
    for name, command in get_command(app).commands.items():
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        usage = " ".join(
            ["patrec", name, *(each.metavar or each.name.upper() for each in arguments)]
        )
        lines += ["", f"## {name}", "", f"`{usage} [OPTIONS]`", "", command.help]
        lines += ["", "| argument or option | meaning | default |", "|---|---|---|"]
        lines += [parameter_row(each) for each in command.params if not each.hidden]
    return "\n".join(lines)


def parameter_row(parameter):
    flags = parameter.opts if parameter.param_type_name == "option" else []
    name = " ".join([*flags, parameter.metavar or ""]).strip()
    is_unset = parameter.default is None or parameter.default is False
    default = "required" if parameter.required else "" if is_unset else f"`{parameter.default}`"
    meaning = (parameter.help or "").replace("|", r"\|")
    return f"| `{name}` | {meaning} | {default} |"


def api_page(name):
    package = import_module(name)
    lines = [f"# {name}", "", package.__doc__.split("\n\n")[0], ""]
    for each in sorted(package.__all__, key=str.casefold):
        value = getattr(package, each)
        if callable(value) and (name == "patrec" or each not in patrec.__all__):
            lines += [f"::: {value.__module__}.{value.__qualname__}", ""]
    return "\n".join(lines)
