# @package _global_
data:
  name: angarita_feeders
task:
  target: intake
  step: 1d
  history: 14d
  horizon: 7d
  hold_out: group
