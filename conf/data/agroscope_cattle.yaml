# @package _global_
data:
  name: agroscope_cattle
task:
  unit_name: animal
  target: activity
  step: 10min
  history: 7d
  horizon: 4h
  hold_out: time
  origins: 300  # each has 24 steps, and a long history
