tests:
  - name: the answer names the query and its patient
    input: |
      MSH|^~\&|DESK||INDEX||20270102||QBP^Q22|Q1|P|2.5.1
      QPD|Q22|T1|@PID.3.1^42
    expect:
      reply:
        fields: {MSA-2: Q1, QAK-1: T1, PID-3: 42}
