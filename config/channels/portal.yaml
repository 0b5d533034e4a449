# Final lab results become JSON for a patient portal. One that the lab sends twice goes once.
source:
  mllp:
    listen: 127.0.0.1:6663
time_zone: America/New_York
steps:
  - name: repeats
    dedupe:
      key: ${MSH-3}/${required(MSH-10)}
      within: 1h
  - name: final
    filter: '"F" in OBX[*]-11'
  - build:
      json:
        mrn: ${required(PID-3[PID-3.5 == "MR"].1)}
        panel: ${OBR-4.2}
        collected: ${iso_time(OBR-7)}
        results:
          - $for: OBX
            $if: OBX-11 == "F"
            test: ${OBX-3.2}
            value: ${if(OBX-2 == "NM", number(OBX-5), OBX-5)}
            unit: ${OBX-6.1}
            abnormal: ${not (OBX-8 in ["", "N"])}
destinations:
  portal:
    file:
      path: out/portal/${meta.id}.json
