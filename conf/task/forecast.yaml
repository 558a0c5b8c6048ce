# @package _global_
task:
  name: forecast
  target: null  # the only sensor, if there is one
  sensors: null  # all numeric columns
  step: null  # the data's own
  sum: null
  history: null  # this and the horizon follow the step
  horizon: null
  hold_out: time
  group: null
  unit_name: null
  origins: 1000
  refits: 4
  training_cases: 6000
  probe: null
  most_left_out: 200
  width: null
  difference: null

# The naive baselines always run.
methods:
  lightgbm:
    _target_: replications.benchmark.tasks.forecast.baselines.LightGBM
    trees: 100
  mixed_model:
    _target_: replications.entrants.mixed_model.MixedModel
    seasonal: true
  stack:
    _target_: replications.entrants.stack.Stack
    forest_trees: 50
    boosted_trees: 200
    learning_rate: 0.05
  challenger:
    _target_: replications.benchmark.tasks.forecast.challenger.Challenger

data:
  generator:
    units: 40
    steps: 140
    step: 1D
    batches: 1
    missing: 0.03
