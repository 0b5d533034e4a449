# Plays the patient index. It answers each query with what its steps build.
source:
  mllp:
    listen: 127.0.0.1:6679
reply:
  steps:
    - build:
        hl7: |
          MSH|^~\&|INDEX||${MSH-3}|${MSH-4}|${now()}||RSP^K22^RSP_K21|${control_id()}|P|2.5.1
          MSA|AA|${MSH-10}
          QAK|${QPD-2}|OK
          PID|1||${QPD-3.2}||Example^Pat||||||||||||||000-00-0000
