import numpy as np
import pandas as pd

from replications.benchmark.scores import side_by_side


def predictions():
    cases = pd.DataFrame({"unit": list("aabbc"), "time": [1, 1, 1, 2, 1], "truth": [0, 0, 1, 0, 1]})
    runs = [("old", 1), ("new", 1), ("new", 2)]
    parts = [
        cases.assign(method=method, seed_number=seed, prediction=np.arange(5.0) + 10 * number)
        for number, (method, seed) in enumerate(runs)
    ]
    return pd.concat(parts)


def test_each_method_and_seed_has_a_column():
    lined = side_by_side(predictions())
    assert lined.methods == ["old", "new", "new"]
    assert lined.case("unit").tolist() == list("aabbc")
    assert lined.table().to_numpy().tolist() == [[x, x + 10, x + 20] for x in range(5)]


def test_only_shared_cases_are_kept_whatever_their_order():
    rows = predictions().iloc[[0, 1, 2, 3, 4, 9, 8, 5, 6, 10, 11, 12, 13, 14]]
    rows.loc[rows["prediction"] == 23, "prediction"] = np.nan
    lined = side_by_side(rows)
    assert lined.table().to_numpy().tolist() == [[x, x + 10, x + 20] for x in (0, 1, 4)]
    assert lined.case("truth").tolist() == [0, 0, 1]
