"""How methods are named on the page, and the way to the texts in prose.jinja."""

from functools import partial

from replications.benchmark.contests import Names
from replications.common.report import prose

text = partial(prose.paragraph, "replications.herd_productivity.report")
texts = partial(prose.paragraphs, "replications.herd_productivity.report")

_LABELS = {
    "network": "Fitted network",
    "network_four_quarters": "Fitted, four quarters",
    "printed_network": "Printed network",
    "four_quarter_mean": "Four-quarter mean",
    "last_quarter": "Last quarter",
    "challenger": "Challenger",
    "intercept": "Herd level",
    "intercept_ar1": "Herd level, AR(1)",
    "slope": "Herd level and trend",
    "slope_ar1": "Herd level and trend, AR(1)",
    "line": "Herd's own line",
    "population_mean": "Population mean",
}
MODELS = {
    "intercept": "a level for each herd, without a trend of its own",
    "intercept_ar1": "a level for each herd, with autocorrelated errors",
    "slope": "a level and a trend for each herd, with independent errors",
    "slope_ar1": "a level and a trend for each herd, with autocorrelated errors",
}
ABBREVIATIONS = {
    "Report": "A herd's recorded result for one quarter",
    "Underlying level": "What the herd would report without a quarter's random noise",
    "Residual sd": "The standard deviation of a report's random noise",
    "Network": "A Bayesian network, here of a herd's level, its trend and its reports",
    "DG, FC, MO": "Daily gain, feed conversion and mortality, in the names of a network's nodes",
    "AR(1)": "First-order autocorrelation: one quarter's noise carries over into the next",
    "BIC": "Bayesian information criterion, by which a model is selected. The lowest wins",
    "intercept, slope": "The models with a level for each herd, and with a trend as well. The "
    "ending _ar1 adds AR(1) errors",
    "nlme, SAS": "The R package and the program that the source uses. Their BICs differ slightly",
    "Logit": "The log of the odds, the scale on which mortality is modelled",
    "Log score": "How likely a forecast made the actual report. Higher is better",
    "Hugin": "The program for Bayesian networks that the source uses",
}


def method_label(name: str) -> str:
    return _LABELS.get(name, name)


NAMES = Names(method_label, paper="network", terms=ABBREVIATIONS)
