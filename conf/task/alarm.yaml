# @package _global_
task:
  name: alarm
  unit_name: null  # such as cow
  event: null  # every kind
  sensors: null  # every column of measurements
  step: null  # the data's own
  sum: null
  history: null  # this and the next two follow the step
  horizon: null
  false_alarms: null
  event_rate: null  # the data's own
  hold_out: unit
  group: null
  match: null
  folds: 5
  width: null
  difference: null
  probe: null
  most_left_out: 200

# The baseline `never` always runs.
methods:
  ewma:
    _target_: replications.benchmark.tasks.alarm.baselines.Ewma
  cusum:
    _target_: replications.benchmark.tasks.alarm.baselines.Cusum
  logistic:
    _target_: replications.benchmark.tasks.alarm.baselines.Logistic
  lightgbm:
    _target_: replications.benchmark.tasks.alarm.baselines.Boosted
  hmm:
    _target_: replications.entrants.hmm.Hmm
  dlm_networks:
    _target_: replications.entrants.dlm_networks.DlmNetworks
  challenger:
    _target_: replications.benchmark.tasks.alarm.challenger.Blend

data:
  generator:
    units: 40
    days: 14
    step_hours: 2
    events_per_unit: 1.0
    signs_hours: 24
    missing: 0.02
    aligned: false
