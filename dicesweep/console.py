"""Messages and progress go to standard error, as plain text."""

from rich.console import Console

console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True, force_jupyter=False)
say = console.print
