"""The results as the standard tables of scores and predictions."""

from collections.abc import Mapping

import pandas as pd

from replications.benchmark.scores import PREDICTION_COLUMNS, Score, score_table
from replications.common.intervals import Estimate
from replications.herd_productivity import quarters
from replications.herd_productivity.leak_free import FairTest
from replications.herd_productivity.protocol import Selection
from replications.herd_productivity.records import Records
from replications.herd_productivity.simulation.recovery import Simulation


def scores(
    selections: Mapping[str, Selection],
    fitted: FairTest,
    fair: FairTest,
    simulations: Mapping[str, Simulation],
) -> pd.DataFrame:
    published = [
        Score("paper", trait, model, metric, Estimate(getattr(fit, metric), n=fit.groups))
        for trait, selection in selections.items()
        for model, fit in selection.fits.items()
        for metric in ("loglik", "bic", "bic_sas")
    ]
    forecasts = forecast_scores("paper", fitted) + forecast_scores("leak_free", fair)
    simulated = [
        Score("simulated", trait, method, metric, estimate)
        for trait, simulation in simulations.items()
        for method, metrics in simulation.metrics.items()
        for metric, estimate in metrics.items()
    ]
    return score_table(published + forecasts + simulated)


def forecast_scores(protocol: str, test: FairTest) -> list[Score]:
    return [
        Score(protocol, trait, method, metric, estimate)
        for (trait, method), metrics in test.metrics.items()
        for metric, estimate in metrics.items()
    ]


def predictions(fair: FairTest, records: Mapping[str, Records]) -> pd.DataFrame:
    """On the modelled scale, so mortality is a logit. `time` is the quarter's first day."""
    parts = []
    for (trait, method), rows in fair.held_out.items():
        herd = rows["herd"].to_numpy()
        columns = {
            "protocol": "leak_free",
            "task": trait,
            "method": method,
            "unit": pd.array(records[trait].herds[herd], dtype="str"),
            "time": quarters.first_days(records[trait].latest[herd] - rows["back"].to_numpy()),
            "truth": rows["truth"],
            "prediction": rows["mean"],
            "sd": rows["sd"],
        }
        parts.append(pd.DataFrame(columns))
    if not parts:
        return pd.DataFrame(columns=[*PREDICTION_COLUMNS, "sd"])
    return pd.concat(parts, ignore_index=True)
