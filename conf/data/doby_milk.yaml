# @package _global_
data:
  name: doby_milk
task:
  unit_name: cow
  target: milk
  step: 1d
  history: 84d
  horizon: 7d
  hold_out: unit  # the dates are invented
