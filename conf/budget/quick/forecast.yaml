# @package _global_
task:
  most_left_out: 12

# Fewer trees, with larger steps so that the boosting goes as far.
methods:
  stack: {forest_trees: 15, boosted_trees: 40, learning_rate: 0.1}
