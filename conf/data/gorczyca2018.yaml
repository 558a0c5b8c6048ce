# @package _global_
data:
  name: gorczyca2018
task:
  unit_name: piglet
  target: rectal_temp
  inputs: [hour, heat, air_temp, globe_temp]
  hold_out: group  # pen-mates share their inputs
