# @package _global_
task:
  folds: 5
  most_left_out: 12
  candidates: {glm: 8, rf: 3, gbm: 4, dnn: 1}
