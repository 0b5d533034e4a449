tests:
  - name: a query becomes one line
    input:
      text: |
        MSH|^~\&|DESK||INDEX||20270102||QBP^Q22|Q1|P|2.5.1
        QPD|Q22|T1|@PID.3.1^42
      meta: {from: queries/audit}
    expect:
      log:
        output: '{"via": "queries/audit", "asker": "DESK", "patient": "42"}'
