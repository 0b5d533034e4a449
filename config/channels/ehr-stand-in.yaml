# Plays the record system, so that the example needs nothing else.
source:
  mllp:
    listen: 127.0.0.1:6662
destinations:
  inbox:
    file:
      path: out/ehr/${MSH-10}-${meta.id}.hl7
