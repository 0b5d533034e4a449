# Each row of a clinic's spreadsheet becomes an HL7 registration for the record system.
source:
  mllp:
    listen: 127.0.0.1:6664
format: csv
time_zone: America/New_York
steps:
  - map:
      field: $.Sex
      values: {Female: F, Male: M}
      default: U
  - set:
      var.born: ${time($["Date of birth"], "%m/%d/%Y")}
  - build:
      hl7: |
        MSH|^~\&|CLINIC|GENERAL|EHR|GENERAL|${now()}||ADT^A04^ADT_A01|${control_id()}|P|2.5.1
        EVN|A04|${now()}
        PID|1||${required($.MRN)}^^^GENERAL^MR||${$["Last name"]}^${$["First name"]}||${var.born}|${$.Sex}
        PV1|1|O
destinations:
  ehr:
    mllp:
      connect: 127.0.0.1:6662
