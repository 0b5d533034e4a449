tests:
  - name: results get LOINC codes, and those that could not be done are left out
    input: {file: samples/result.hl7}
    expect:
      ehr:
        output: |
          MSH|^~\&|LAB|GENERAL|EHR|GENERAL|20270102083015-0500||ORU^R01^ORU_R01|LAB0001|P|2.5.1
          PID|1||100234^^^GENERAL^MR||EXAMPLE^Pat||19800214|F
          OBR|1|A77|L5120|BMP^Basic metabolic panel^L|||20270102074500
          OBX|1|NM|NA^Sodium^L^2951-2^^LN||139|mmol/L|135-145|N|||F
          OBX|2|NM|GLU^Glucose^L^2345-7^^LN||182|mg/dL|70-99|H|||F
      archive:
        fields:
          PID-5.1: Example
          OBX[*]-3.4: [2951-2, 2345-7]

  - name: other kinds of message go nowhere
    input: MSH|^~\&|ADT|GENERAL|||20270102||ADT^A08|A1|P|2.5.1
    expect:
      ehr: filtered
      archive: filtered

  - name: a code that the table lacks fails the message
    input: &magnesium |
      MSH|^~\&|LAB|GENERAL|||20270102||ORU^R01|LAB0002|P|2.5.1
      PID|1||100234^^^GENERAL^MR||Example^Pat
      OBX|1|NM|MG^Magnesium^L||2.1|mg/dL|||||F
    expect:
      channel: {status: failed, cause: not listed}

  - name: with a mock, a test does not depend on the table
    input: *magnesium
    mock:
      step: loinc
      set: {OBX-3.4: 19123-9}
    expect:
      ehr:
        fields: {OBX-3: MG^Magnesium^L^19123-9^^LN}
