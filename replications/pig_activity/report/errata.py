"""The paper's errors, and remarks on what is no error. All are computed from printed numbers."""

import math

import pandas as pd
from sklearn.ensemble import RandomForestRegressor

from replications.common.article import FROM_PRINT, Erratum, Item, Table
from replications.common.report.published import printed_value
from replications.pig_activity.protocol import training_rows
from replications.pig_activity.report.labels import paragraphs
from replications.pig_activity.series import STEPS_PER_DAY

_GPLEARN_PARSIMONY = 0.001
_MAE_OVER_SD = {"Normal": math.sqrt(2 / math.pi), "Heavy tails (Laplace)": math.sqrt(1 / 2)}


def printed(id: str) -> float:
    return float(printed_value("pig_activity", id))


def constant_forecast_mae(sd: float, shape: str = "Normal") -> float:
    return sd * _MAE_OVER_SD[shape]


def r_squared_needed(mae: float, sd: float, shape: str = "Normal") -> float:
    """The share of a pig's variance that must be explained, if errors have the series' shape.

    >>> round(r_squared_needed(0.01, 0.05), 2)
    0.94
    """
    return max(1 - (mae / constant_forecast_mae(sd, shape)) ** 2, 0)


def sds_within_a_pig() -> dict[str, float]:
    """The printed sd may pool animals. Animal 2's usual range is taken as two sds either side."""
    usual = (printed("animal2_high") - printed("animal2_low")) / 4
    return {"The printed sd": printed("series_sd"), "From animal 2's usual range": usual}


def readings_of_the_error() -> pd.DataFrame:
    """The R² that the ensemble's error needs, if it is exact, rounded or cut off."""
    maes = [printed("ensemble_mae_w168") * times for times in (1, 1.5, 2)]
    return pd.DataFrame(
        {"A pig's sd": source, "sd (g)": sd, "Shape": shape}
        | {"MAE of its mean (g)": constant_forecast_mae(sd, shape)}
        | {f"R² for {mae:g} g": r_squared_needed(mae, sd, shape) for mae in maes}
        for source, sd in sds_within_a_pig().items()
        for shape in _MAE_OVER_SD
    )


def what_the_error_needs() -> dict[str, float]:
    """Over all readings: the MAE of a pig's own mean, and the R² that the ensemble must reach."""
    readings, mae = readings_of_the_error(), printed("ensemble_mae_w168")
    constant, needed = readings["MAE of its mean (g)"], readings.filter(like="R²").stack()
    return {
        "lowest_mae": constant.min(),
        "highest_mae": constant.max(),
        "lowest_r2": needed.min(),
        "highest_r2": needed.max(),
        "r2_if_exact": readings[f"R² for {mae:g} g"].min(),
    }


def mae_from_mre(method: str) -> float:
    """What a printed transfer MRE comes to at the printed mean level."""
    return printed(f"transfer_mre_{method}") / 100 * printed("series_mean")


def _training_rows(window: int) -> int:
    steps = int(printed("n_days")) * STEPS_PER_DAY
    return training_rows(steps - window - int(printed("horizon")) + 1, printed("train_pct") / 100)


def errata() -> list[Erratum]:
    has_rate = "learning_rate" in RandomForestRegressor().get_params()
    return [
        Erratum(
            "Section 3.2, RF",
            f"A learning rate of {printed('rf_learning_rate')}",
            f"Scikit-learn's random forest has {'such a' if has_rate else 'no such'} parameter",
            "Carried over from a boosting method. We ignore it, and no result depends on it.",
        ),
        Erratum(
            "The closing statement",
            "The sensor was mounted on a collar",
            "Section 3.1 places it in the left ear",
            "An editing slip, on which no result depends.",
        ),
    ]


def remarks() -> list[Item]:
    mae, sd = printed("ensemble_mae_w168"), printed("series_sd")
    naive = 100 * constant_forecast_mae(sd) / printed("series_mean")
    gp, lr, rf = (printed(f"transfer_mre_{name}") for name in ("gp", "lr", "rf"))
    values_a_day = 3 * 86_400 / printed("sampling_interval")
    readings = readings_of_the_error()
    return [
        *paragraphs(
            "no_baseline",
            mae=mae,
            sd=sd,
            gp=gp,
            gp_mae=mae_from_mre("gp"),
            gp_mae_printed=printed("transfer_mae_gp"),
        ),
        Table(
            "readings_of_the_error",
            "The share of a pig's variance (R²) that the ensemble must explain to reach the "
            "printed error, under each reading. At 0, forecasting the pig's own mean is enough.",
            readings,
            dict.fromkeys(readings, 2) | {"sd (g)": 3, "MAE of its mean (g)": 3},
            FROM_PRINT,
            title="What the printed error needs",
        ),
        *paragraphs(
            "remarks",
            **{"gp": gp, "lr": lr, "rf": rf, "naive": naive, "sd": sd},
            parsimony=_GPLEARN_PARSIMONY,
            most=_training_rows(48),
            fewest=_training_rows(168),
            memory=printed("logger_memory"),
            days_to_fill=printed("logger_memory") * 1024 / values_a_day,
            days=printed("n_days"),
        ),
    ]
