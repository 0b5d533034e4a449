# A demographics query is answered by the patient index, without the social security number.
source:
  mllp:
    listen: 127.0.0.1:6678
steps:
  - filter: MSH-9.1 == "QBP"
reply:
  from: index
  timeout: 5s
  steps:
    - delete: PID-19
destinations:
  index:
    mllp:
      connect: 127.0.0.1:6679
  audit:
    channel: audit
