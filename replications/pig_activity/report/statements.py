"""What the paper says in words about its methods and windows, and how a run answers each."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import pandas as pd

from replications.pig_activity.report import by_animal
from replications.pig_activity.report.by_animal import LEVEL, ranking
from replications.pig_activity.report.errata import printed
from replications.pig_activity.report.labels import method_label
from replications.pig_activity.results import Evaluation
from replications.pig_activity.series import STEPS_PER_HOUR

WINDOWS = tuple(int(printed(f"window_{number}")) for number in range(1, 7))
_FEWEST_TO_REJECT = 6  # a signed-rank test of five animals cannot give p below 1/16


class Statement(NamedTuple):
    id: str
    text: str
    said: str | None
    """The paper's answer; None where published/claims.csv has it."""
    about: Sequence[str]
    """The methods that it cannot do without."""
    windows: Sequence[int]
    result: Callable[[list[str]], str]
    """The answer among these methods."""
    refuted: Callable[[list[str]], bool] | None = None
    """Whether these methods make it false, whatever the others do. None if it has no rivals."""
    animals: int = 1
    transfer: bool = False


def _yes(true: bool) -> str:
    return "yes" if true else "no"


def statements(evaluation: Evaluation) -> list[Statement]:
    def ranks(field: list[str], windows: Sequence[int], protocol: str = "paper") -> list[str]:
        table = pd.concat(evaluation.table(protocol, "mre", window) for window in windows)
        return list(ranking(table, field).index)

    def leaders(field: list[str]) -> str:
        names = dict.fromkeys(ranks(field, [window])[0] for window in WINDOWS)
        return ", ".join(name if name == "ensemble" else method_label(name) for name in names)

    def by_window() -> pd.DataFrame:
        return by_animal.by_window(evaluation, "paper", "mre", "ensemble")[list(WINDOWS)]

    def best_window(place: int, which: str) -> Statement:
        def hours(_: list[str]) -> str:
            return f"{sorted(by_window().mean().nsmallest(2).index)[place] / STEPS_PER_HOUR:g}"

        text = f"{which} of the ensemble's two best windows (h)"
        return Statement(f"best_window_hours_{place + 1}", text, None, ["ensemble"], WINDOWS, hours)

    def wins(id: str, text: str, protocol: str, window: int, names: list[str]) -> Statement:
        def holds(field: list[str]) -> bool:
            table = evaluation.table(protocol, "mre", window)
            gaps = [table[a] - table[b] for a in names for b in field if b not in names]
            return all(gap.mean() < 0 and by_animal.wilcoxon(gap) < LEVEL for gap in gaps)

        return Statement(
            id,
            text,
            "yes",
            names,
            [window],
            lambda field: _yes(holds(field)),
            lambda field: not holds(field),
            _FEWEST_TO_REJECT,
            protocol == "transfer",
        )

    return [
        Statement(
            "best_method",
            "Lowest MRE at every window",
            None,
            ["ensemble"],
            WINDOWS,
            leaders,
            lambda field: leaders(field) != "ensemble",
        ),
        Statement(
            "second_method",
            "Second lowest MRE over all windows",
            None,
            ["lightgb"],
            WINDOWS,
            lambda field: method_label(ranks(field, WINDOWS)[1]),
            lambda field: ranks(field, WINDOWS).index("lightgb") > 1,
        ),
        Statement(
            "worst_method",
            "Highest MRE over all windows",
            "LSTM",
            ["lstm"],
            WINDOWS,
            lambda field: method_label(ranks(field, WINDOWS)[-1]),
            lambda field: ranks(field, WINDOWS)[-1] != "lstm",
        ),
        best_window(0, "Shorter"),
        best_window(1, "Longer"),
        Statement(
            "windows_differ",
            "The ensemble's MRE differs at w = 144 and 168",
            "no",
            ["ensemble"],
            WINDOWS,
            lambda _: _yes(by_animal.wilcoxon(by_window()[144] - by_window()[168]) < LEVEL),
            animals=_FEWEST_TO_REJECT,
        ),
        wins(
            "ensemble_wins_w48",
            "The ensemble is significantly better than every other method at w = 48",
            "paper",
            48,
            ["ensemble"],
        ),
        Statement(
            "training_leader",
            "The best method on test rows is among the best three on training rows",
            "yes",
            [],
            [168],
            lambda field: _yes(ranks(field, [168])[0] in ranks(field, [168], "paper_training")[:3]),
            lambda _: False,  # an absent method could lead on both
        ),
        wins(
            "transfer_winners",
            "In transfer, GP and LR are significantly better than every other method",
            "transfer",
            168,
            ["gp", "lr"],
        ),
    ]
