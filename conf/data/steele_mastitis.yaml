# @package _global_
data:
  name: steele_mastitis
task:
  unit_name: cow
  sensors: [milk, conductivity, lactose, fat, protein, activity, weight]
  step: 1d
  history: 7d
  horizon: 1d
  hold_out: unit
