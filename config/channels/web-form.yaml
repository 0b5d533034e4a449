# A web form's JSON becomes an HL7 registration. The form is told if it lacks a field.
source:
  http:
    listen: 127.0.0.1:6670
    path: /sites/{site}/patients
    ack_after: steps
format: json
steps:
  - validate:
      rules:
        - {field: $.mrn, required: true}
        - {field: $.name.family, required: true}
  - build:
      hl7: |
        MSH|^~\&|WEB|${upper(meta.param.site)}|EHR|GENERAL|${now()}||ADT^A04^ADT_A01|${default(meta.header["X-Request-Id"], control_id())}|P|2.5.1
        PID|1||${$.mrn}^^^GENERAL^MR||${$.name.family}^${$.name.given}
destinations:
  ehr:
    mllp:
      connect: 127.0.0.1:6662
