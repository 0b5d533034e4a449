tests:
  - name: each entry of a bundle is taken once
    input:
      - '{"entry": [{"resource": {"id": "a", "meta": {"versionId": "1"}, "valueQuantity": {"value": 4.10}}}]}'
      - '{"entry": [{"resource": {"id": "a", "meta": {"versionId": "1"}, "valueQuantity": {"value": 4.10}}}]}'
    expect:
      archive:
        - output: '{"id": "a", "value": 4.10}'
        - filtered

  - name: an empty bundle gives nothing
    input: '{"resourceType": "Bundle", "total": 0}'
    expect:
      archive: filtered
