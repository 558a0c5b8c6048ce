# @package _global_
data:
  name: yangxiang_feeders
task:
  target: intake
  step: 1d
  history: 14d
  horizon: 1d
  hold_out: unit
