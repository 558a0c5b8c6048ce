# @package _global_
data:
  name: borchers2017
task:
  unit_name: cow
  step: 2h
  history: 24h
  horizon: 12h
  hold_out: unit
