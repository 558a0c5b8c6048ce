"""The keys under `study` in conf/study/herd_productivity.yaml."""

from pydantic import Field

from replications.benchmark.run import Settings


class FairTestSettings(Settings):
    folds: int = Field(ge=2, description="Cross-validation folds of the fair test, at most")
    last_quarters: int = Field(ge=1, le=40, description="Last quarters of each herd to forecast")


class Simulation(Settings):
    repeats: int = Field(ge=5, description="Data sets simulated from each fit (our addition)")
    most_herds: int = Field(ge=100, description="Most herds in a simulated data set")


class HerdSettings(Settings):
    residual_sd: float = Field(
        ge=1, le=1000, description="Residual sd of the printed network, g/day (our assumption)"
    )
    assumed_pigs: int = Field(ge=1, description="Pigs behind a mortality whose row gives none")
    fair_test: FairTestSettings
    simulation: Simulation
