"""Write the options in commands.md from the commands' own help: python docs/commands.py"""

from collections import Counter
from pathlib import Path

import typer

from ravine.cli.app import app

PAGE = Path(__file__).with_suffix(".md")
MARK = "<!-- The rest is written by docs/commands.py, from the commands' help. -->"


def options_of(command):
    """Return each option's flag and its line."""
    lines = {}
    for option in command.params:
        if option.param_type_name == "option":
            usage = " ".join([", ".join(option.opts + option.secondary_opts), option.metavar or ""])
            lines[option.opts[0]] = f"- `{usage.strip()}` {option.help}"
    return lines


def page():
    """Return the whole page. An option that several commands have is described once."""
    commands = typer.main.get_command(app).commands
    uses = Counter(line for each in commands.values() for line in options_of(each).values())
    parts = [PAGE.read_text("utf-8").partition(MARK)[0] + MARK]
    for name, command in commands.items():
        arguments = [each.metavar for each in command.params if each.param_type_name != "option"]
        usage, options = " ".join(["ravine", name, *arguments]), options_of(command)
        parts += [f"## `{name}`", f"`{usage}`. {' '.join(command.help.split())}"]
        parts.append("\n".join(line for line in options.values() if uses[line] == 1))
        shared = [f"`{flag}`" for flag, line in options.items() if uses[line] > 1]
        if shared:
            parts.append(f"[Shared options](#shared-options): {', '.join(shared)}.")
    parts += ["## Shared options", "\n".join(line for line in uses if uses[line] > 1)]
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
