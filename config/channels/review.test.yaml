tests:
  - name: a row with a value is filed
    input: '{"id":1,"mrn":"007","code":"NA","value":"140"}'
    expect:
      folder:
        fields:
          $.mrn: "007"

  - name: a row without one is not
    input: '{"id":2,"mrn":"007","code":"NA","value":null}'
    expect:
      folder: filtered
