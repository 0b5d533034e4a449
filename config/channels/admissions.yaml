# Admissions are held to the standard and to the site's rules. The sender of a bad one gets AE, with the findings.
source:
  mllp:
    listen: 127.0.0.1:6665
    ack_after: steps
steps:
  - validate:
      required: [PID-7]
      rules:
        - field: PID-8
          values: [F, M, U]
destinations:
  ehr:
    mllp:
      connect: 127.0.0.1:6662
