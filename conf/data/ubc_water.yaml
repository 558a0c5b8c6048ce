# @package _global_
data:
  name: ubc_water
task:
  unit_name: cow
  target: water
  step: 1d
  history: 42d
  horizon: 7d
  hold_out: time
