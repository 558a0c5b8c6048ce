# @package _global_
task:
  name: regression
  target: null
  inputs: null  # all numeric columns
  group: null
  hold_out: null  # groups if there are five or more, and otherwise units
  folds: 10
  unit_name: null
  probe: null
  most_left_out: 200
  width: null
  difference: null
  candidates: {glm: 50, rf: 20, gbm: 30, dnn: 5}  # the piglet paper drew 1,000, and 2,000 networks

# The training mean and least squares always run.
methods:
  challenger:
    _target_: replications.benchmark.tasks.regression.challenger.MixedModelWithTrees
  ols:
    _target_: replications.benchmark.tasks.regression.rivals.LeastSquares
  lightgbm:
    _target_: replications.benchmark.tasks.regression.rivals.LightGBM
  glm:
    _target_: replications.entrants.searched.Searched
    learners:
      - _target_: replications.learners.${engine}.GLM
    candidates: ${task.candidates}
  rf:
    _target_: replications.entrants.searched.Searched
    learners:
      - _target_: replications.learners.${engine}.RF
    candidates: ${task.candidates}
  gbm:
    _target_: replications.entrants.searched.Searched
    learners:
      - _target_: replications.learners.${engine}.GBM
    candidates: ${task.candidates}
  dnn:
    _target_: replications.entrants.searched.Searched
    learners:
      - _target_: replications.learners.${engine}.DNN
    candidates: ${task.candidates}

data:
  generator:
    pens: 24
    pen_size: 3
    days: 6
    missing: 0.02
