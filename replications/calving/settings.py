"""The keys under `study` in conf/study/calving.yaml."""

from pydantic import Field

from replications.benchmark.run import Settings

STAY_DAYS = 14


class FairSettings(Settings):
    trailing_hours: float = Field(gt=0, le=168, description="Hours of the past that an alarm sees")
    folds: int = Field(ge=2, description="Cross-validation folds of the fair test, at most")
    shuffles: int = Field(ge=2, description="Repeats of the check on shuffled data (our addition)")


class CalvingSettings(Settings):
    window_hours: float = Field(gt=0, le=720, description="Hours before calving that are used")
    calving_hours: float = Field(gt=0, description="Last hours that count as the calving state")
    decoding_hours: float = Field(gt=0, description="Length of a decoded interval, in hours")
    train_share: float = Field(gt=0, lt=1, description="Share of cows that the model is fitted on")
    splits: int = Field(ge=5, description="Repeats of the random split (our addition)")
    stay_days: float = Field(
        default=STAY_DAYS, gt=0, le=365, description="Days that a cow is watched before she calves"
    )
    fair_test: FairSettings
