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
ABBREVIATIONS = {
    "HMM": "Hidden Markov model: it infers a cow's unseen state from her posture changes",
    "NC, C": "The model's two states: non-calving and calving",
    "L, M, H": "Low, medium and high levels of posture changes, against the cow's own mean",
    "A, B, Pi": "The model's probabilities of changing state, of each level, and at the start",
    "Decoder": "The rule that turns levels into states. Viterbi sees the whole record, and the "
    "forward filter only the past",
    "Poisson HMM": "The same two states, with the counts themselves in place of three levels",
    "Trailing sum": "The plain count of posture changes in the last few hours",
    "Quiet time": "All time before the calving state, when an alarm is false",
}
POSITIVES = {"correct": "any right label", "calving": "C", "non_calving": "NC"}


def method_label(name: str) -> str:
    return (DECODERS | _METHODS).get(name, name)


NAMES = Names(method_label, paper="hmm", terms=ABBREVIATIONS)
