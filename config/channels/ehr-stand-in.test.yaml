tests:
  - name: a message is kept as it came
    input: {file: samples/result.hl7}
    expect:
      inbox:
        output: {file: samples/result.hl7}
