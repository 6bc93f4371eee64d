"""`eliminant derive`."""

import click

COMMANDS: list[click.Command] = []
