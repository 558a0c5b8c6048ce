# @package _global_
data:
  name: madouasse_herds
task:
  unit_name: herd
  target: milk
  step: 1q
  history: 12q
  horizon: 1q
  hold_out: time
