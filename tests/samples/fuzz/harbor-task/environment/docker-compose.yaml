version: '3'
services:
  main:
    init: true
    network_mode: none
    stop_grace_period: 1s
