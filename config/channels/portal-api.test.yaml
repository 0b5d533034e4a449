tests:
  - name: a result becomes the request's body
    input: {file: samples/result.hl7}
    expect:
      portal:
        output: '{"panel": "Basic metabolic panel", "tests": ["Sodium", "Potassium", "Glucose"]}'
