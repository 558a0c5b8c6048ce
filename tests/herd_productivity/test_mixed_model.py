from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.regression.mixed_linear_model import MixedLM

from replications.herd_productivity import quarters
from replications.herd_productivity.likelihood import Likelihood
from replications.herd_productivity.mixed_model import MODELS, MixedModel, Parameters, select
from replications.herd_productivity.network import numbers_with_errors
from replications.herd_productivity.records import line_up, mixed_model

REFERENCE = Path(__file__).parent / "reference"
NLME = pd.read_csv(REFERENCE / "nlme_fits.csv").set_index(["data", "model"])
AT_A_BOUNDARY = {("dietox", "intercept_ar1"), ("dietox", "slope_ar1")}


@pytest.fixture(scope="module")
def herds():
    table = pd.read_csv(REFERENCE / "herds_ar1.csv").rename(
        columns={"herd": "g", "daily_gain": "y"}
    )
    table["k"] = quarters.to_numbers(table["quarter"])
    return table.assign(t=(table["k"] - table.groupby("g")["k"].transform("max")) / 4)


def model_of(table):
    return MixedModel(table, y="y", group="g", step="k", time="t")


def dense_loglik(table, p):
    total = 0
    for _, rows in table.groupby("g"):
        z, k = np.column_stack([np.ones(len(rows)), rows["t"]]), rows["k"].to_numpy()
        covariance = z @ [[p.sd_level**2, p.cov], [p.cov, p.sd_trend**2]] @ z.T
        covariance += p.sd_residual**2 * p.rho ** np.abs(k[:, None] - k)
        total += stats.multivariate_normal.logpdf(rows["y"], z @ p[:2], covariance)
    return total


@pytest.mark.parametrize(("data", "model"), NLME.index)
def test_the_twelve_fits_of_nlme(data, model, herds, third_party):
    table = herds
    if data != "herds_ar1":
        y, g = {"dietox": ("Weight", "Pig"), "milk": ("protein", "Cow")}[data]
        raw = pd.read_csv(third_party("REFERENCE", f"{data}.csv"))
        table = raw.assign(y=raw[y], g=raw[g], k=raw["Time"], t=raw["Time"])
    fit, theirs = model_of(table).fit(model), NLME.loc[data, model]

    assert fit.convergence.converged
    assert fit.rows == theirs["n"]
    assert fit.loglik == pytest.approx(theirs["loglik"], abs=0.001)
    assert fit.bic == pytest.approx(theirs["bic"], abs=0.002)
    assert fit.loglik == pytest.approx(dense_loglik(table, fit.parameters), abs=1e-6)
    assert bool(fit.convergence.boundary) == ((data, model) in AT_A_BOUNDARY)
    assert fit.estimated == list(theirs[list(Parameters._fields)].dropna().index)
    if not fit.convergence.boundary:
        ours = [getattr(fit.parameters, name) for name in fit.estimated]
        assert ours == pytest.approx(list(theirs[fit.estimated]), rel=0.005)


@pytest.mark.parametrize(("model", "random"), [("intercept", "1"), ("slope", "1 + t")])
def test_statsmodels_agrees_without_ar1(model, random, herds):
    theirs = MixedLM.from_formula("y ~ t", herds, groups="g", re_formula=random).fit(reml=False)
    fit = model_of(herds).fit(model)
    p, size = fit.parameters, len(theirs.cov_re)
    covariance = np.array([[p.sd_level**2, p.cov], [p.cov, p.sd_trend**2]])[:size, :size]
    assert fit.loglik == pytest.approx(theirs.llf, abs=0.001)
    assert p[:2] == pytest.approx(list(theirs.fe_params), rel=1e-3)
    assert covariance == pytest.approx(theirs.cov_re.to_numpy(), rel=0.005)
    assert p.sd_residual**2 == pytest.approx(theirs.scale, rel=0.005)


def test_standard_errors_are_those_of_nlme(herds):
    fit = model_of(herds).fit("slope_ar1")
    p, se = fit.parameters, fit.standard_errors
    # From varFix, and from apVar, which is for log sds and for 2 arctanh(rho).
    assert se[:2] == pytest.approx([6.009474, 3.292568], rel=1e-3)
    logs = [se.sd_level / p.sd_level, se.sd_trend / p.sd_trend, se.sd_residual / p.sd_residual]
    assert logs == pytest.approx([0.07270749, 0.08683344, 0.04653783], rel=0.005)
    assert 2 * se.rho / (1 - p.rho**2) == pytest.approx(0.13025876, rel=0.005)


def test_the_delta_method_agrees_with_drawing_parameters(herds):
    fit = model_of(herds).fit("slope")
    draws = np.random.default_rng(0).multivariate_normal(fit.parameters, fit.covariance, 20_000)
    mean, slope, sd_level, sd_trend, cov = draws.T[:5]
    b = cov / sd_level**2
    numbers = [mean, sd_level, slope - b * mean, b, np.sqrt(sd_trend**2 - b * cov)]
    assert numbers_with_errors(fit)[1][:5] == pytest.approx(np.std(numbers, axis=1), rel=0.04)


def test_records_give_nlmes_fits_by_quarter_and_by_row(herds):
    history = line_up(herds["g"], herds["k"].to_numpy(), herds["y"].to_numpy()).history
    by_quarter = NLME.loc[("herds_ar1", "slope_ar1"), "loglik"]
    assert mixed_model(history).fit().loglik == pytest.approx(by_quarter, abs=0.001)
    # nlme with corAR1(form = ~1 | herd)
    by_row = mixed_model(history, lag_by_row=True).fit()
    assert by_row.loglik == pytest.approx(-4956.85190928, abs=0.001)


def test_sas_counts_herds_and_can_choose_otherwise(herds):
    fits = model_of(herds).fit_all()
    full = fits["slope_ar1"]
    assert full.bic_sas == pytest.approx(-2 * full.loglik + 7 * np.log(herds["g"].nunique()))
    # A gain of 3 in log-likelihood lies between the two penalties for one parameter.
    close = {"slope": fits["slope"]._replace(loglik=full.loglik - 3), "slope_ar1": full}
    assert (select(close).model, select(close, "bic_sas").model) == ("slope", "slope_ar1")


@given(seed=st.integers(0, 10**6), rho=st.floats(-0.95, 0.99))
def test_the_likelihood_is_the_dense_normal_density(seed, rho):
    rng = np.random.default_rng(seed)
    seen = rng.random((8, 7)) < 0.6
    seen[:, 3] = seen[0] = True
    g, k = np.nonzero(seen)
    table = pd.DataFrame({"g": g, "k": k, "t": k / 4 + g % 2, "y": rng.normal(size=len(g))})
    factor = np.tril(rng.normal(size=(2, 2)))
    likelihood = Likelihood(*(table[name].to_numpy() for name in "ygkt"))

    profile = likelihood.profile(factor, rho, by_rho=True)

    (a, cov), (_, b) = profile.variance * factor @ factor.T
    p = Parameters(*profile.beta, a**0.5, b**0.5, cov, profile.variance**0.5, rho)
    assert profile.loglik == pytest.approx(dense_loglik(table, p), abs=1e-7)
    nudge = 1e-6 * np.tril(rng.normal(size=(2, 2)))
    up, down = (likelihood.profile(factor + h, rho).loglik for h in (nudge, -nudge))
    assert (up - down) / 2 == pytest.approx(np.vdot(profile.gradient, nudge), abs=1e-10)
    up, down = (likelihood.profile(factor, rho + h).loglik for h in (1e-6, -1e-6))
    assert profile.by_rho == pytest.approx((up - down) / 2e-6, rel=1e-5, abs=1e-6)


def test_groups_with_one_pattern_share_a_factorisation():
    g, k = np.nonzero([[1, 1, 1], [1, 0, 1], [1, 1, 1], [1, 0, 1], [0, 0, 1]])
    assert Likelihood(np.ones(len(g)), g, k, k / 4).pattern.tolist() == [0, 1, 0, 1, 2]


@pytest.mark.parametrize("model", MODELS)
def test_units_origins_and_row_order_do_not_matter(model, herds):
    other = herds.assign(y=1e6 + herds["y"] / 1000, t=2024 + 4 * herds["t"], g="x" + herds["g"])
    ours, theirs = (model_of(t).fit(model) for t in (herds, other.sample(frac=1, random_state=0)))
    assert theirs.loglik - len(herds) * np.log(1000) == pytest.approx(ours.loglik, abs=1e-3)
    assert 4000 * theirs.parameters.sd_trend == pytest.approx(ours.parameters.sd_trend, rel=1e-4)


def test_groups_that_do_not_differ_are_a_boundary_fit(herds):
    noise = pd.Series(np.random.default_rng(0).normal(size=len(herds)))
    fit = model_of(herds.assign(y=noise - noise.groupby(herds["g"]).transform("mean")))
    fit = fit.fit("intercept")
    assert fit.convergence.converged
    assert fit.convergence.boundary == ("no level variance",)
    assert np.isnan(fit.standard_errors.sd_level)
    assert fit.standard_errors.intercept > 0


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: pd.concat([t, t[:1]]), "H0000 has k 8090 twice"),
        (lambda t: t.assign(k=t["k"] / 4), "whole numbers"),
        (lambda t: t.assign(y=800.0), "does not vary"),
        (lambda t: t.assign(t=t["t"].mask(t.index == 2)), "finite"),
        (lambda t: t.drop_duplicates("g"), "Too few rows"),
        (lambda t: t[t["g"] == "H0000"], "Too few rows"),
        (lambda t: t[:0], "Too few rows"),
    ],
)
def test_a_table_that_cannot_be_fitted_is_refused(spoil, message, herds):
    with pytest.raises(ValueError, match=message):
        model_of(spoil(herds))


@pytest.mark.parametrize(("consecutive", "expected"), [(0, 0.7), (10, -0.7)])
def test_the_sign_of_rho_is_assumed_only_where_no_gap_is_odd(consecutive, expected):
    rng = np.random.default_rng(0)
    errors = rng.normal(size=(150, 16))
    for step in range(1, 16):
        errors[:, step] = -0.7 * errors[:, step - 1] + np.sqrt(1 - 0.49) * errors[:, step]
    group, step = np.indices(errors.shape).reshape(2, -1)
    table = pd.DataFrame({"g": group, "k": step, "y": errors.ravel() + rng.normal(size=150)[group]})
    table = table[(step % 2 == 0) | (group < consecutive)]
    fit = MixedModel(table, y="y", group="g", step="k").fit("intercept_ar1")
    assert fit.parameters.rho == pytest.approx(expected, abs=0.07)
