tests:
  - name: each result is a row, and still knows its patient
    input: {file: samples/result.hl7}
    expect:
      results:
        - fields: {PID-3.1: 100234, OBX-3.1: NA}
        - fields: {PID-3.1: 100234, OBX-3.1: K}
        - fields: {PID-3.1: 100234, OBX-3.1: GLU}

  - name: an admission is not a result
    input: {file: samples/admission.hl7}
    expect:
      results: filtered
