tests:
  - name: only alarms are kept
    input:
      - {text: '{"bed": "4A", "pulse": 180}', meta: {event: alarm}}
      - {text: '{"bed": "4A", "pulse": 72}', meta: {event: reading}}
    expect:
      archive: [delivered, filtered]
