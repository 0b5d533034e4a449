tests:
  - name: each medication becomes a row
    input: {file: samples/summary.xml}
    expect:
      pharmacy:
        output: |
          mrn,rxnorm,medication,status
          100234,6809,metformin,active
          100234,723,amoxicillin,completed

  - name: a summary without medications gives no file
    input: |
      <ClinicalDocument xmlns="urn:hl7-org:v3">
        <recordTarget><patientRole><id extension="100234"/></patientRole></recordTarget>
      </ClinicalDocument>
    expect:
      pharmacy: {status: filtered, cause: medications}
