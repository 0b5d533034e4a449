tests:
  - name: the answer has no social security number
    input: |
      MSH|^~\&|DESK||INDEX||20270102||QBP^Q22|Q1|P|2.5.1
      QPD|Q22|T1|@PID.3.1^42
    response: |
      MSH|^~\&|INDEX||DESK||20270102||RSP^K22|R1|P|2.5.1
      MSA|AA|Q1
      PID|1||42||Example^Pat||||||||||||||000-00-0000
    expect:
      reply:
        fields: {PID-5.1: Example, PID-19: ""}
      audit: delivered

  - name: only queries are answered
    input: {file: samples/admission.hl7}
    expect:
      reply: filtered
