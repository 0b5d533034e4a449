tests:
  - name: the path and a header go into MSH
    input:
      text: '{"mrn": "100234", "name": {"family": "Example", "given": "Pat"}}'
      meta: {param.site: north, header.X-Request-Id: R17}
    expect:
      ehr:
        fields:
          MSH-4: NORTH
          MSH-10: R17
          PID-5: Example^Pat

  - name: a form without a number fails
    input: '{"name": {"family": "Example"}}'
    expect:
      ehr: {status: failed, cause: mrn}
