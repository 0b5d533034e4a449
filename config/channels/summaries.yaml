# The medications in a C-CDA summary become rows of a spreadsheet.
source:
  mllp:
    listen: 127.0.0.1:6667
format: xml
steps:
  - set:
      var.mrn: ${required(xpath("//recordTarget/patientRole/id/@extension"))}
  - name: medications
    filter: xpath("boolean(//section[code/@code = '10160-0']/entry/substanceAdministration)")
  - build:
      csv:
        - $for: xpath("//section[code/@code = '10160-0']/entry/substanceAdministration")
          mrn: ${var.mrn}
          rxnorm: ${xpath("consumable//manufacturedMaterial/code/@code")}
          medication: ${xpath("consumable//manufacturedMaterial/code/@displayName")}
          status: ${xpath("statusCode/@code")}
destinations:
  pharmacy:
    file:
      path: out/pharmacy/medications-${meta.id}.csv
