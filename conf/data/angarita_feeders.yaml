# @package _global_
data:
  name: angarita_feeders
task:
  unit_name: pig
  target: intake
  step: 1d
  history: 28d
  horizon: 7d
  hold_out: group
