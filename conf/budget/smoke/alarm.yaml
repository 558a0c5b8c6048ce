# @package _global_
task:
  folds: 3
  most_left_out: 3
data:
  generator:
    units: 18
    days: 5
