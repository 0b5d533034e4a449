# Answers GET /lab-codes/GLU with that test's LOINC code, or with 404.
source:
  http:
    listen: 127.0.0.1:6671
    path: /lab-codes/{code}
    methods: GET
steps:
  - build:
      json:
        local: ${meta.param.code}
        loinc: ${meta.param.code}
  - map:
      field: $.loinc
      table: tables/lab-codes.csv
      from: local
      to: loinc
      default: ""
  - name: known
    filter: $.loinc != ""
reply:
  headers:
    Cache-Control: max-age=3600
