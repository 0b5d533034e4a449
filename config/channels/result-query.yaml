# A REST call is answered from the warehouse, once warehouse.yaml has had a message:
#   curl http://127.0.0.1:6676/patients/100234/results
source:
  http:
    listen: 127.0.0.1:6676
    path: /patients/{mrn}/results
    methods: GET
steps:
  - build:
      json:
        mrn: ${required(meta.param.mrn)}
reply:
  from: warehouse
destinations:
  warehouse:
    database:
      name: warehouse
      sql: select code, value from result where mrn = :mrn order by id desc limit 100
      parameters:
        mrn: ${$.mrn}
