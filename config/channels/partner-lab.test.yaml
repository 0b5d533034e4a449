tests:
  - name: a result goes on
    input: {file: samples/result.hl7}
    expect:
      ehr:
        fields: {MSH-10: LAB0001}

  - name: an admission does not
    input: {file: samples/admission.hl7}
    expect:
      ehr: filtered
