"""Every public data set of the general tasks."""

from replications.benchmark.datasets import (
    agroscope_cattle,
    angarita_feeders,
    borchers2017,
    bovheat_activity,
    digischwein_tails,
    doby_milk,
    gorczyca2018,
    madouasse_herds,
    mhsmm_oestrus,
    ruiz_calving,
    steele_mastitis,
    ubc_water,
    yangxiang_feeders,
)
from replications.benchmark.datasets.dataset import DataSet

_MODULES = (
    borchers2017,
    steele_mastitis,
    mhsmm_oestrus,
    ruiz_calving,
    digischwein_tails,
    agroscope_cattle,
    madouasse_herds,
    angarita_feeders,
    yangxiang_feeders,
    doby_milk,
    ubc_water,
    bovheat_activity,
    gorczyca2018,
)
DATA_SETS: dict[str, DataSet] = {module.DATA.name: module.DATA for module in _MODULES}


def sets_for(task: str) -> tuple[DataSet, ...]:
    return tuple(data for data in DATA_SETS.values() if data.task == task)
