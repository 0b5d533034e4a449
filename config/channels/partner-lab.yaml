# A partner's results cross the internet in mutual TLS, and go on to the record system in TLS.
# It needs the three files in tls/, so it is switched off. They are not read until it is enabled.
enabled: false
source:
  mllp:
    listen: 127.0.0.1:6680
    allow: 127.0.0.0/8
    tls:
      certificate: tls/levity.pem
      key: tls/levity.key
      ca: tls/ca.pem
      subjects: [lab.example.org]
steps:
  - filter: MSH-9.1 == "ORU"
destinations:
  ehr:
    mllp:
      connect: 127.0.0.1:6681
      tls:
        ca: tls/ca.pem
        server_name: ehr.example.org
        certificate: tls/levity.pem
        key: tls/levity.key
