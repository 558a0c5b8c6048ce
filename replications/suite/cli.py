"""The `herdbench` command. Heavy libraries load only once a command needs them."""

import argparse
import codecs
import io
import signal
import sys
from collections.abc import Sequence

from replications.common.errors import UserError
from replications.suite.commands import COMMANDS, KEY_WORDS

_KEYS = """\
keys:
  study=NAME              see `herdbench list`
  task=NAME               in its place, for any columns: alarm, forecast or regression
  profile=quick           the budget: smoke, quick or paper
  engine=fast             fast (no Java) or original (the study's own library)
  data=synthetic          or a public data set, after `herdbench fetch NAME`
  data.path=PATH          your own file or folder
  data.columns.OURS=NAME  a column that has another name in your file
  data.date_order=ORDER   day_first, month_first or year_first, where a file leaves it open
  data.timezone=ZONE      of times without an offset, such as Europe/Copenhagen
  data.encoding=NAME      of text that is not UTF-8, such as cp1252 or utf-16
  data.event_times=MODE   BORIS: elapsed or time_of_day, where an export leaves it open
  input=PATH              with predict: the new data
  state=FILE              with model=: remembers earlier inputs, so that only new rows are needed
  model=MODEL             with predict: a folder from `herdbench fit`, in the place of the data
  trusted=[module.Class]  your own classes, which that model may use
  data.effect=1           signal in generated data; 0 leaves nothing to predict
  only=[a,b]              run only these methods
  seed=0
  parallel.jobs=N         worker processes (default: all cores)
  parallel.scheduler=ADDR run the tasks on a Dask cluster
  -m                      with run: sweep over values with commas, and compare the jobs
  out=DIR                 default: reports/<profile>/<study or task>/<data>

keys of a task:
  task.sensors=[a,b]      the columns that methods may see; for regression, task.inputs
  task.target=NAME        the column to predict
  task.event=KIND         the kind of event to warn of
  task.step=1h            aggregate to this step: by the mean, or the sum for task.sum=[a]
  task.history=24h        how far a method looks back
  task.horizon=12h        how far it looks ahead
  task.hold_out=WHAT      unit, group or time; task.group=NAME names the group's column
  task.false_alarms=N     for each 100 unit-days, which sets an alarm's threshold

examples:
  herdbench run study=calving
  herdbench run study=piglet_temperature data=gorczyca2018 engine=original
  herdbench run task=alarm data.path=my_cows task.event=mastitis task.horizon=2d
  herdbench run -m study=calving seed=0,1,2 out=seeds
  herdbench synth study=calving out=example
  herdbench check study=calving data.path=example
  herdbench predict study=calving data.path=example input=new_cows.csv out=alarms.csv
  herdbench fit task=alarm data.path=my_cows out=model
  herdbench predict model=model input=this_week out=alarms.csv task.false_alarms=2
"""


class _Version(argparse.Action):
    """Looks it up only when asked, since that is slow."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"herdbench {version('herdbench')}")
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(
        prog="herdbench",
        description="Replicate a livestock study, or test methods fairly on your own animals.",
        epilog=_KEYS,
        formatter_class=layout,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, (_, usage, summary) in COMMANDS.items():
        commands.add_parser(
            name,
            usage=f"herdbench {name} {usage}",
            help=summary,
            description=summary,
            epilog=_KEYS if usage == KEY_WORDS else None,
            formatter_class=layout,
        )
    return parser


def _respell(error: UnicodeError) -> tuple[str | bytes, int]:
    """For output that is not UTF-8, as when it is sent to a file on Windows."""
    assert isinstance(error, UnicodeEncodeError)
    text = error.object[error.start : error.end].replace("−", "-")
    return text.encode("ascii", "backslashreplace").decode(), error.end


def _sweep_hint(command: str, words: Sequence[str], complaint: str) -> str:
    if COMMANDS[command].usage != KEY_WORDS:
        return ""
    from replications.suite.config import sweep_hint

    return sweep_hint(words, complaint, can_sweep=command == "run")


def main(argv: Sequence[str] | None = None) -> int:
    codecs.register_error("respell", _respell)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="respell")
    arguments, words = _parser().parse_known_args(argv)
    # A scheduler's polite kill tidies up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return COMMANDS[arguments.command].main(words)
    except (UserError, OSError) as error:
        hint = _sweep_hint(arguments.command, words, str(error))
        print(f"herdbench: {error}{hint}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("Interrupted. The same command resumes from the finished tasks.", file=sys.stderr)
        return 130
