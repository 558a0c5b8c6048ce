# @package _global_
data:
  name: ruiz_calving
task:
  unit_name: cow
  step: 1d
  history: 7d
  horizon: 1d
  hold_out: unit
