# @package _global_
data:
  name: agroscope_cattle
task:
  target: activity
  step: 10min
  history: 28h  # the activity study's longest window
  horizon: 4h
  hold_out: time  # three animals are too few to hold out
