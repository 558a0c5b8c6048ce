import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import ElasticNet
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from replications.common.errors import UserError
from replications.common.running.tasks import Runner
from replications.learners import fast, original
from replications.learners.validation import Problem
from replications.piglet_temperature import printed, search


def settings(engine, algorithm, budget, target="skin_temp"):
    drawn = search.candidates(getattr(engine, algorithm)(), target, {algorithm.lower(): budget}, 0)
    return [learner.get_params() for learner in drawn]


@pytest.fixture
def problem():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 4))
    return Problem(X, X[:, 0] + rng.normal(size=40), np.arange(40) % 5)


@pytest.mark.parametrize("algorithm", search.ALGORITHMS)
def test_both_engines_and_all_budgets_share_their_draws(algorithm):
    assert settings(fast, algorithm, 3) == settings(original, algorithm, 10)[:3]
    assert settings(fast, algorithm, 3) != settings(fast, algorithm, 3, "hair_temp")


def test_draws_follow_table1():
    rng = np.random.default_rng(0)
    for algorithm, space in printed.search_space().groupby("model"):
        draws = [search.draw(algorithm, rng) for _ in range(1500)]
        for _, name, distribution, low, high in space.itertuples(index=False):
            if name == "hidden_layers":
                values = np.array([len(draw["neurons"]) for draw in draws])
            else:
                values = np.hstack([draw[printed.ARGUMENT_OF.get(name, name)] for draw in draws])
            assert low <= values.min() <= values.max() <= high
            if distribution == "log10_uniform":
                values, low, high = np.log10(values), np.log10(low), np.log10(high)
            elif distribution == "discrete_uniform":
                values, high = values + rng.random(len(values)), high + 1
            assert stats.kstest(values, stats.uniform(low, high - low).cdf).pvalue > 1e-4, name


def test_table3_becomes_a_learners_arguments():
    network = fast.DNN(**printed.table3("DNN", "skin_temp"))
    assert (network.neurons, network.epochs) == ((11, 53, 241, 230), 14.567)
    assert fast.GLM(**printed.table3("GLM", "skin_temp")).penalty == 0.24


def test_the_winner_is_the_one_that_a_plain_loop_finds(problem):
    def error(penalty, alpha, seed):
        # H2O scales by the sample sd, and divides a fold's RSS by all 40 rows.
        to_sample_sd = FunctionTransformer(lambda x: x * np.sqrt(31 / 32))
        model = make_pipeline(
            StandardScaler(), to_sample_sd, ElasticNet(penalty / 0.8, l1_ratio=alpha, tol=1e-10)
        )
        held_out = cross_val_predict(model, problem.X, problem.y, cv=PredefinedSplit(problem.folds))
        return np.mean((held_out - problem.y) ** 2)

    drawn = settings(fast, "GLM", 25)
    errors = [error(**candidate) for candidate in drawn]
    found = search.search(
        "", {"skin_temp": [problem]}, {"glm": fast.GLM()}, {"glm": 25}, 0, Runner(), runners_up=True
    )
    (winner,) = found["skin_temp", "glm"]
    assert [rival.cv_mse for rival in winner.runners_up] == pytest.approx(
        sorted(errors)[1:3], rel=2e-3
    )
    assert winner.learner.get_params() == drawn[np.argmin(errors)]
    assert winner.cv_mse == pytest.approx(min(errors), rel=2e-3)


def test_a_method_that_cannot_be_fitted_is_explained(problem):
    with pytest.raises(UserError, match=r"No candidate of mine .*alpha"):
        search.search("", {"skin_temp": [problem]}, {"mine": ElasticNet(-1)}, {}, 0, Runner())


def test_a_network_is_compared_without_the_help_of_its_held_out_rows(problem):
    network = fast.DNN(neurons=(8,), dropout=(0.0,), epochs=12)
    ((flattered, settled),) = search.validate(network, [problem])
    winners = {("skin_temp", "dnn"): [search.Winner(network.set_params(**settled), flattered, 1)]}
    ((fair,),) = search.on_equal_terms("", winners, {"skin_temp": [problem]}, Runner()).values()
    plain = cross_val_predict(network, problem.X, problem.y, cv=PredefinedSplit(problem.folds))
    assert fair.cv_mse == pytest.approx(np.mean((plain - problem.y) ** 2))
    assert fair.cv_mse > flattered
