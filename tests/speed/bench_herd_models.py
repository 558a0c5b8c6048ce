"""The four mixed models for 10,000 herds, against R's nlme. Neither time includes reading."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import CORES, SEED, measure, ratio

from replications.herd_productivity import quarters
from replications.herd_productivity.mixed_model import MixedModel
from synthetic.herd_productivity import generate

NLME = f"""
library(nlme)
herds <- read.csv("herds.csv")
fit <- function(model) {{
  random <- if (startsWith(model, "slope")) ~ years | herd else ~ 1 | herd
  errors <- if (endsWith(model, "ar1")) corAR1(form = ~ step | herd)
  logLik(lme(daily_gain ~ years, herds, random, errors, method = "ML",
             control = lmeControl(returnObject = TRUE)))
}}
models <- c("slope_ar1", "slope", "intercept_ar1", "intercept")
cat("ready\\n")
loglik <- unlist(parallel::mclapply(models, fit, mc.cores = {CORES}, mc.preschedule = FALSE))
write.csv(data.frame(models, loglik), row.names = FALSE)
"""


def stock(clock, table):
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(Path(folder, "herds.csv"), index=False)
        Path(folder, "fit.R").write_text(NLME)
        with subprocess.Popen(["Rscript", "fit.R"], cwd=folder, stdout=subprocess.PIPE) as r:
            r.stdout.readline()
            with clock():
                return pd.read_csv(r.stdout, index_col="models")["loglik"]


def ours(clock, table):
    with clock():
        fits = MixedModel(table, y="daily_gain", group="herd", step="step", time="years").fit_all()
    return pd.Series({model: fit.loglik for model, fit in fits.items()})


def left_out():
    check = ["Rscript", "-e", "library(nlme)"]
    if not shutil.which("Rscript") or subprocess.run(check, capture_output=True).returncode:
        return "it needs R with nlme"


def run():
    table = generate(seed=SEED, herds=10_000, missing=0)["herds"]
    table = table[np.random.default_rng(SEED).random(len(table)) >= 0.05]
    table = table.assign(step=quarters.to_numbers(table["quarter"]))
    table["years"] = (table["step"] - table.groupby("herd")["step"].transform("max")) / 4
    theirs, found = (measure(side, table) for side in (stock, ours))
    ahead = found.result - theirs.result
    told = f"log-likelihoods minus nlme's: {ahead.min():z.4f} to {ahead.max():z.4f}"
    agrees, method = ((ahead.abs() < 0.001).all(), told), "All four models, run in full."
    work = "Herd models, 10,000 herds"
    return [ratio(work, "both", theirs, found, target=10, agrees=agrees, method=method)]
