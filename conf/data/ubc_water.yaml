# @package _global_
data:
  name: ubc_water
task:
  target: water
  step: 1d
  history: 28d
  horizon: 7d
  hold_out: unit
