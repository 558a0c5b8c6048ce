# @package _global_
task:
  folds: 2
  most_left_out: 3
  candidates: {glm: 1, rf: 1, gbm: 1, dnn: 1}

data:
  generator:
    pens: 6
    pen_size: 3
    days: 4
