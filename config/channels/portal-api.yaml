# Lab results are posted to a portal's REST API. It needs such a server, so it is switched off.
enabled: false
source:
  mllp:
    listen: 127.0.0.1:6673
steps:
  - filter: MSH-9.1 == "ORU"
destinations:
  portal:
    steps:
      - build:
          json:
            panel: ${OBR-4.2}
            tests: ${OBX[*]-3.2}
    http:
      url: https://portal.example.org/patients/${required(PID-3[PID-3.5 == "MR"].1)}/results
    on_reply:
      - code: 409 # The portal has it already.
        action: accept
