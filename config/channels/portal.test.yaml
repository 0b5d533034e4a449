tests:
  - name: final results become one document
    input: {file: samples/result.hl7}
    expect:
      portal:
        output: |
          {
            "mrn": "100234",
            "panel": "Basic metabolic panel",
            "collected": "2027-01-02T07:45:00-05:00",
            "results": [
              {"test": "Sodium", "value": 139, "unit": "mmol/L", "abnormal": false},
              {"test": "Glucose", "value": 182, "unit": "mg/dL", "abnormal": true}
            ]
          }

  - name: a repeat is dropped for an hour
    input:
      - {file: samples/result.hl7}
      - {file: samples/result.hl7, after: 59m}
      - {file: samples/result.hl7, after: 2m}
    expect:
      portal:
        - delivered
        - {status: filtered, cause: repeats}
        - delivered

  - name: preliminary results are held back
    input: |
      MSH|^~\&|LAB|GENERAL|||20270102||ORU^R01|LAB0003|P|2.5.1
      PID|1||100234^^^GENERAL^MR
      OBX|1|NM|K^Potassium^L||4.1|mmol/L|||||P
    expect:
      portal: {status: filtered, cause: final}
