"""`eliminant workspace`, `dataset` and `score`."""

import click

COMMANDS: list[click.Command] = []
