# @package _global_
data:
  name: doby_milk
task:
  target: milk
  step: 1d
  history: 28d
  horizon: 7d
  hold_out: unit
