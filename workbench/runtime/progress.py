from rich import progress
from rich.console import Console


def progress_bars() -> progress.Progress:
    """Return progress bars that show only on a terminal and then vanish, so output can be piped."""
    console = Console(stderr=True)
    return progress.Progress(
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
        refresh_per_second=4,
    )
