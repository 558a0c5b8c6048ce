# @package _global_
data:
  name: bovheat_activity
task:
  target: activity
  step: 2h
  history: 7d
  horizon: 2h
  hold_out: unit
