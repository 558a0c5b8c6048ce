from replications.common.tables.schema import refuse
from replications.suite.check import check


def main(words: list[str]) -> int:
    outcome = check(*words)
    print(*outcome.lines, sep="\n", flush=True)
    refuse(outcome.problems)
    return 0
