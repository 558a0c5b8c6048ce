"""The paper's symbols, and names for readers."""

from typing import NamedTuple


class Variable(NamedTuple):
    symbol: str
    name: str
    unit: str

    @property
    def axis(self) -> str:
        return f"{self.name} ({self.unit})"


VARIABLES = {
    "hour": Variable("Hour", "Time of measurement", "h"),
    "heat": Variable("Heat", "Lamp power", "W"),
    "air_temp": Variable("Ta", "Air temperature", "°C"),
    "globe_temp": Variable("Tg", "Black-globe temperature", "°C"),
    "humidity": Variable("RH", "Relative humidity", "%"),
    "rectal_temp": Variable("Tr", "Rectal temperature", "°C"),
    "skin_temp": Variable("Ts", "Skin temperature", "°C"),
    "hair_temp": Variable("Th", "Hair-coat temperature", "°C"),
}
COLUMN_OF = {variable.symbol: column for column, variable in VARIABLES.items()}
_METHODS = {
    "glm": "GLM",
    "rf": "RF",
    "gbm": "GBM",
    "dnn": "DNN",
    "selected": "Chosen in training",
    "challenger": "Challenger",
    "least_squares": "Least squares",
    "stratum_mean": "Stratum mean",
    "mean": "Training mean",
}


def method_label(name: str) -> str:
    return _METHODS.get(name, name)


def short_name(target: str) -> str:
    return VARIABLES[target].name.split()[0]
