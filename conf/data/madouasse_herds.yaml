# @package _global_
data:
  name: madouasse_herds
task:
  target: milk
  step: 1q
  history: 8q
  horizon: 1q
  hold_out: unit
