# New observations are fetched from a FHIR server, page by page. It needs such a server, so it is switched off.
enabled: false
source:
  http_poll:
    url: https://fhir.example.org/Observation?_lastUpdated=ge${meta.since}
    headers:
      Accept: application/fhir+json
    every: 5m
    since:
      start: "2027-01-01T00:00:00Z"
steps:
  - split: $.entry
  - dedupe: # Polls overlap a little.
      key: ${required($.resource.id)}/${$.resource.meta.versionId}
      within: 1h
  - build:
      json:
        id: ${$.resource.id}
        value: ${$.resource.valueQuantity.value}
destinations:
  archive:
    file:
      path: out/observations/${$.id}-${meta.id}.json
