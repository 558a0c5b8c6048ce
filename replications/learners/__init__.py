"""Learning algorithms that know no study, on the papers' libraries and on the fast engine's.

| Learner | As in the papers | Fast engine |
|---|---|---|
| GLM, RF, GBM and DNN regressors (`settings`) | `original`, on `h2o` | `fast` |
| Small two-class networks | `classifiers`, on `h2o` | `classifiers`, on `networks` |
| LSTM | `lstm.on_keras` | `lstm.on_numba` |
| Genetic programming | gplearn | `genetic` |
| Trees for several steps ahead | scikit-learn, `step_trees` | `step_trees` |

`plain` turns fitted models into the arrays that a saved model keeps.
"""
