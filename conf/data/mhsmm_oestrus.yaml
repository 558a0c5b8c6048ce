# @package _global_
data:
  name: mhsmm_oestrus
task:
  unit_name: cow
  step: 1h
  history: 72h
  horizon: 24h  # a whole day, since every insemination is at midday
  hold_out: unit
