# Lab results arrive over MLLP, get standard codes, and go to the record system and to an archive.
source:
  mllp:
    listen: 127.0.0.1:6661
steps:
  - filter: MSH-9.1 == "ORU"
  - delete: OBX[* OBX-11 == "X"] # tests that could not be done
  - renumber: OBX
  - each:
      of: OBX
      steps:
        - name: loinc
          map:
            field: OBX-3.1
            into: OBX-3.4
            table: tables/lab-codes.csv
            from: local
            to: loinc
        - set:
            OBX-3.6: LN
destinations:
  ehr:
    steps:
      - use:
          steps: address-to
          with:
            application: EHR
      - set:
          PID-5.1: ${upper(PID-5.1)}
    mllp:
      connect: 127.0.0.1:6662
  archive:
    file:
      path: out/archive/${MSH-10}-${meta.id}.hl7
