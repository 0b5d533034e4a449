# Bedside monitors send a line of JSON for each reading. Those out of range go on to the ward's display.
source:
  tcp:
    listen: 127.0.0.1:6668
    allow: 127.0.0.0/8
    framing: delimiter
    frame_end: 0A
    ack: OK
    nak: ERROR
format: json
destinations:
  display:
    steps:
      - filter: number($.pulse) < 40 or number($.pulse) > 130
    # To play the display: levity listen tcp://127.0.0.1:6669 --set framing=length --set length_bytes=2 --set ack=OK
    tcp:
      connect: 127.0.0.1:6669
      framing: length
      length_bytes: 2
      ack: ^OK
