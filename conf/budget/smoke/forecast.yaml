# @package _global_
task:
  origins: 100
  most_left_out: 3
  refits: 2
  training_cases: 500

methods:
  lightgbm: {trees: 10}
  stack: {forest_trees: 2, boosted_trees: 2}

data:
  generator:
    units: 10
    steps: 40
