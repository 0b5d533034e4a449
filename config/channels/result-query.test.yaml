tests:
  - name: the number in the path is asked for, with its zeros
    input: {text: "{}", meta: {param.mrn: "007"}}
    expect:
      warehouse:
        fields:
          $.mrn: "007"
