# Names the receiver in a message's header.
parameters:
  application:
  facility: GENERAL
steps:
  - set:
      MSH-5: ${param.application}
      MSH-6: ${param.facility}
