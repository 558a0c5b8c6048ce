"""The keys under `study` in conf/study/piglet_temperature.yaml."""

from pydantic import Field

from replications.benchmark.run import Settings


class Candidates(Settings):
    glm: int = Field(ge=1)
    rf: int = Field(ge=1)
    gbm: int = Field(ge=1)
    dnn: int = Field(ge=1)


class FairTestSettings(Settings):
    candidates: Candidates = Field(description="Model settings tried within the fair test")
    folds: int = Field(ge=3, description="Cross-validation folds of the fair test, at most")
    seeds: int = Field(
        default=2, ge=2, le=100, description="Repeats of the fair test, each with a new seed"
    )


class PigletSettings(Settings):
    candidates: Candidates = Field(description="Model settings tried in the paper's search")
    test_share: float = Field(ge=0.1, le=0.5, description="Share of rows in the test set")
    folds: int = Field(ge=2, le=10, description="Folds of the cross-validation")
    random_inputs: int = Field(ge=2, le=10**6, description="Random inputs behind Figure 10")
    refit_seeds: int = Field(ge=5, description="Seeds for which Table 3's settings are refitted")
    splits: int = Field(ge=0, description="Random splits on which Table 3's settings are refitted")
    fair_test: FairTestSettings
