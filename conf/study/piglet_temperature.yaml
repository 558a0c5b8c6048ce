# @package _global_
study:
  name: piglet_temperature
  candidates: {glm: 1000, rf: 1000, gbm: 1000, dnn: 2000}
  test_share: 0.25
  folds: 5
  random_inputs: 10000
  refit_seeds: 8
  splits: 20
  fair_test:
    candidates: {glm: 1000, rf: 1000, gbm: 1000, dnn: 2000}
    folds: 10
    seeds: 5

# The search draws their settings from Table 1. The baselines always run.
methods:
  glm:
    _target_: replications.learners.${engine}.GLM
  rf:
    _target_: replications.learners.${engine}.RF
  gbm:
    _target_: replications.learners.${engine}.GBM
  dnn:
    _target_: replications.learners.${engine}.DNN
  challenger:
    _target_: replications.benchmark.tasks.regression.challenger.MixedModelWithTrees

data:
  generator:
    pens: 5
    days: 5
    missing: 0.135
    exact: true
