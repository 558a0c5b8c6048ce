# @package _global_
task:
  most_left_out: 12
