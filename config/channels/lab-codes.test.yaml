tests:
  - name: a known code is answered
    input: {text: "{}", meta: {param.code: GLU}}
    expect:
      reply:
        fields: {$.loinc: 2345-7}

  - name: any other has no answer
    input: {text: "{}", meta: {param.code: XYZ}}
    expect:
      reply: filtered
