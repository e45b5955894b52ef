"""The `driftbed` command. Each command imports what it needs when it runs, so that `--help` is instant."""

import os
import signal
from typing import Any

import click

from .cluster import host, worker
from .compare import compare
from .experiment import profile, report, run
from .listing import adapters, configs, scenarios
from .reproduce import reproduce
from .route import route
from .serve import serve
from .trace import trace


def _cause(error: Exception) -> str | None:
    """One line for a fault in the user's input or code. None for one of ours, which keeps its traceback."""
    from ..adapter.userfile import users_line

    if where := users_line(error):
        return f"{type(error).__name__}: {error} ({where})"
    if isinstance(error, OSError) and error.strerror:
        return ": ".join(str(part) for part in (error.filename, error.strerror) if part)
    return str(error) if isinstance(error, ValueError | OSError) else None


class _OneLineErrors(click.Group):
    def invoke(self, context: click.Context) -> Any:
        previous = signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
        # A shell ignores SIGINT for background jobs, and SIGTERM must still unwind them.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            return super().invoke(context)
        except KeyboardInterrupt:
            click.echo("Interrupted. What was finished is kept; `driftbed report DIR` shows it.", err=True)
            context.exit(130)
        except (BrokenPipeError, click.ClickException, click.exceptions.Exit):
            raise  # Click handles these, and looking for a cause would make `run --help` load numpy.
        except Exception as error:
            if os.environ.get("DRIFTBED_DEBUG") or (cause := _cause(error)) is None:
                raise
            raise click.ClickException(cause) from None
        finally:
            signal.signal(signal.SIGTERM, previous)


@click.group(cls=_OneLineErrors, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="driftbed")
def main() -> None:
    """A self-adaptive web server testbed. Try `driftbed run demo`."""


for command in (run, profile, compare, reproduce, route, report, trace, serve, host, worker):
    main.add_command(command)
for listing in (configs, adapters, scenarios):
    main.add_command(listing)
