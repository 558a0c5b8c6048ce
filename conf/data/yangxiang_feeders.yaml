# @package _global_
data:
  name: yangxiang_feeders
task:
  unit_name: pig
  target: intake
  step: 1d
  history: 42d
  horizon: 1d
  hold_out: time
