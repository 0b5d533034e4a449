tests:
  - name: a result is passed on
    input: {file: samples/result.hl7}
    expect:
      ehr:
        fields: {MSH-10: LAB0001}

  - name: anything else is not
    input: {file: samples/admission.hl7}
    expect:
      ehr: {status: filtered}
