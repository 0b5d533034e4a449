# A small mapping, for measuring start-up and idle memory.
source:
  mllp:
    listen: 127.0.0.1:0
steps:
  - filter: MSH-9.1 == "ORU"
  - set:
      PID-5.1: ${upper(PID-5.1)}
destinations:
  downstream:
    start: paused
    mllp:
      connect: 127.0.0.1:6662
