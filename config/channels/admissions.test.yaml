tests:
  - name: a valid admission goes on unchanged
    input: {file: samples/admission.hl7}
    expect:
      ehr:
        output: {file: samples/admission.hl7}

  - name: the standard and the site's rules both hold
    input: |
      MSH|^~\&|ADT|GENERAL|||20270102||ADT^A01^ADT_A01|ADT0002|P|2.5.1
      EVN|A01|20270102
      PID|1||100234^^^GENERAL^MR||||19800214|F
      PV1|1|I
      MSH|^~\&|ADT|GENERAL|||20270102||ADT^A01^ADT_A01|ADT0003|P|2.5.1
      EVN|A01|20270102
      PID|1||100234^^^GENERAL^MR||Example^Pat||19800214|female
      PV1|1|I
    expect:
      ehr:
        - {status: failed, cause: Patient Name is required}
        - {status: failed, cause: PID-8}
