# @package _global_
data:
  name: digischwein_tails
task:
  unit_name: batch
  sensors: [hanging_tails]
  match: age
  step: 1d
  history: 4d  # an outbreak's record has nine days
  horizon: 2d
  hold_out: group
