"""Names for readers, and the way to the longer texts of `prose.jinja`."""

from functools import partial

from replications.benchmark.contests import Names
from replications.common.report import prose

paragraph = partial(prose.paragraph, __package__)
paragraphs = partial(prose.paragraphs, __package__)

_METHODS = {
    "hmm": "The paper's HMM",
    "poisson_hmm": "Poisson HMM",
    "trailing_sum": "Trailing sum",
    "never": "Never alarm",
    "challenger": "Challenger",
}
DECODERS = {
    "hmm": "Viterbi, sums as in Table 5",
    "hmm_unsummed": "Viterbi, single counts",
    "hmm_filtered": "Forward filter, sums as in Table 5",
    "high_means_calving": "H means C",
    "never": "Never calving",
}
MEASURES = {
    "auc": "AUC",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "precision": "Precision",
}
POSITIVES = {"correct": "any right label", "calving": "C", "non_calving": "NC"}


def method_label(name: str) -> str:
    return _METHODS.get(name, name)


NAMES = Names(method_label, paper="hmm")
