# @package _global_
data:
  name: bovheat_activity
task:
  unit_name: cow
  target: activity
  step: 2h
  history: 14d
  horizon: 2h
  hold_out: time
